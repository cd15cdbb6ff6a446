/* Go's table for two functions. The smallest real Go program is too large to mutate usefully. */
    .text
    .globl _start
_start:
    call second
    ret
second:
    ret
end:

    .section .go.buildinfo, "a"
    .byte 0

    .section SECTION, "aw"
    .balign 8
table:
    .long 0xfffffff1
    .byte 0, 0, 1, 8
    .quad 2, 0, TEXT, names - table, units - table, units - table, units - table, entries - table
names:
    .asciz "runtime.gcStart"
second_name:
    .asciz "runtime.(*mheap).reclaim"
units:
    .balign 8
entries:
    .long 0, 1f - entries
    .long second - _start, 2f - entries
    .long end - _start, 0
1:  .long 0, 0
2:  .long second - _start, second_name - names

    .data
    .balign 8
moduledata:
    .quad table
    .fill 19, 8, 0
    .quad _start, end, _start

    .section .note.GNU-stack, ""
