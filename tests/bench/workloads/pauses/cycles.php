<?php
// Short PHP collections, timed around the call. tests/bench/turns.py has the protocol.
const COLLECTIONS = 8, CYCLES = 300;

class Node
{
    public Node $next;
}

function cpu_ns(): int
{
    $used = getrusage();
    return ($used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec']) * 1000000000
        + ($used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) * 1000;
}

while (fgetc(STDIN) !== false) {
    $before = cpu_ns();
    $pauses = [];
    for ($i = 0; $i < COLLECTIONS; $i++) {
        for ($n = 0; $n < CYCLES; $n++) {
            $node = new Node;
            $node->next = $node;
        }
        $start = hrtime(true);
        gc_collect_cycles();
        $pauses[] = hrtime(true) - $start;
    }
    echo json_encode(['cpu_ns' => cpu_ns() - $before, 'pauses' => ['collect_cycles' => $pauses]]), "\n";
}
