/* Reads V8's objects, by the layouts that Node publishes for debuggers. */
#pragma once

#include "runtimes/reader.h"

/* Each is the start of a symbol's name, after "v8dbg_". A release may lack the OPTIONAL ones. */
#define EACH_V8_FACT(NEEDED, OPTIONAL)                                     \
    NEEDED(tagged_size, "TaggedSize")                                      \
    NEEDED(first_non_string, "FirstNonstringType")                         \
    NEEDED(map_type, "type_Map__*")                                        \
    NEEDED(function_type, "type_JSFunction__*")                            \
    NEEDED(shared_type, "type_SharedFunctionInfo__*")                      \
    NEEDED(scope_type, "type_ScopeInfo__*")                                \
    NEEDED(script_type, "type_Script__*")                                  \
    NEEDED(debug_type, "type_DebugInfo__*")                                \
    NEEDED(bytecode_type, "type_BytecodeArray__*")                         \
    NEEDED(code_type, "type_Code__*")                                      \
    NEEDED(stream_type, "type_InstructionStream__*")                       \
    NEEDED(bytes_type, "type_ByteArray__*")                                \
    OPTIONAL(trusted_bytes_type, "type_TrustedByteArray__*")               \
    NEEDED(array_type, "type_FixedArray__*")                               \
    NEEDED(doubles_type, "type_FixedDoubleArray__*")                       \
    NEEDED(properties_type, "type_PropertyArray__*")                       \
    NEEDED(number_type, "type_HeapNumber__*")                              \
    NEEDED(proxy_type, "type_JSProxy__*")                                  \
    NEEDED(first_context_type, "FirstContextType")                         \
    NEEDED(last_context_type, "LastContextType")                           \
    NEEDED(map_words, "class_Map__instance_size_in_words__*")              \
    NEEDED(map_instance_type, "class_Map__instance_type__*")               \
    NEEDED(map_constructor, "class_Map__constructor_or_back_pointer__*")   \
    NEEDED(array_length, "class_FixedArrayBase__length__*")                \
    NEEDED(array_data, "class_FixedArray__data__*")                        \
    NEEDED(string_length, "class_String__length__*")                       \
    NEEDED(string_data, "class_SeqOneByteString__chars__*")                \
    NEEDED(function_shared, "class_JSFunction__shared__*")                 \
    NEEDED(shared_name, "class_SharedFunctionInfo__name_or_scope_info__*") \
    NEEDED(shared_script, "class_SharedFunctionInfo__script*")             \
    NEEDED(scope_locals, "scopeinfo_idx_ncontextlocals")                   \
    NEEDED(scope_variables, "scopeinfo_idx_first_vars")                    \
    NEEDED(script_name, "class_Script__name__*")                           \
    NEEDED(script_source, "class_Script__source__*")                       \
    NEEDED(bytecode_data, "class_BytecodeArray__data__*")                  \
    OPTIONAL(code_flags, "class_Code__flags__*")                           \
    OPTIONAL(code_start, "class_Code__instruction_start__*")               \
    OPTIONAL(code_size, "class_Code__instruction_size__*")                 \
    OPTIONAL(code_wrapper, "class_Code__wrapper__*")                       \
    NEEDED(stream_header, "class_InstructionStream__instruction_start__*") \
    NEEDED(baseline_kind, "CodeKindBaseline")                              \
    NEEDED(kind_mask, "CodeKindFieldMask")                                 \
    NEEDED(inlinings_index, "DeoptimizationDataInliningPositionsIndex")    \
    NEEDED(literals_index, "DeoptimizationDataLiteralArrayIndex")          \
    NEEDED(frame_function, "off_fp_function")                              \
    NEEDED(frame_bytecode, "off_fp_bytecode_array")                        \
    NEEDED(frame_bytecode_offset, "off_fp_bytecode_offset")

#define V8_MEMBER(member, name) uint64_t member; /* a negative one wraps around */

struct v8_facts {
    EACH_V8_FACT(V8_MEMBER, V8_MEMBER)
};

/* One process. */
struct v8 {
    struct runtime_reader *reader;
    struct remote *remote;
    struct v8_facts is;
    bool is_of_node_20;      /* which publishes less */
    unsigned position_flags; /* bits in each entry of a table of positions */
    struct memo scripts;
    size_t script_bytes; /* that their lines take */
};

#define V8_WORD sizeof(uint64_t)
#define V8_NO_TYPE UINT64_MAX
#define V8_ONE_BYTE 8 /* in a string's type */
#define V8_OWN_OBJECTS "(system)"

/* The tables of Map, Set and dictionaries are numbered between the first two. */
static inline bool v8_is_array(const struct v8_facts *is, uint64_t type)
{
    return (type >= is->array_type && type < is->bytes_type) || type == is->doubles_type ||
           type == is->properties_type;
}

static inline bool v8_is_context(const struct v8_facts *is, uint64_t type)
{
    return type >= is->first_context_type && type <= is->last_context_type;
}

/* The address of a field. A pointer to an object has 1 added, or 3 if it is weak. */
static inline uint64_t v8_place(uint64_t object, uint64_t offset)
{
    return (object & ~3ULL) + offset;
}

uint64_t v8_field(const struct v8 *v8, uint64_t object, uint64_t offset);
/* A small integer, which most releases keep in the upper half of a word. */
uint32_t v8_number(const struct v8 *v8, uint64_t object, uint64_t offset);
/* The type of the objects that have this map; V8_NO_TYPE if the word is no map. It never fails. */
uint64_t v8_type_in_map(const struct v8 *v8, uint64_t map);
uint64_t v8_type(const struct v8 *v8, uint64_t object);

/* A run of a string's characters. */
struct v8_run {
    uint64_t address, length;
    uint8_t width;
};

typedef VEC(struct v8_run) v8_run_vec;

/* Where the characters are, in order. False if it is no string, or has too many parts. */
bool v8_string_runs(struct arena *arena, const struct v8 *v8, uint64_t string, v8_run_vec *runs);
/* As UTF-8, and cut if it is long. NULL if it is no string. */
const char *v8_string(struct arena *arena, const struct v8 *v8, uint64_t string);
/* The name in a function's shared part: empty if it has none, and NULL if that is something else.
 */
const char *v8_function_name(struct arena *arena, const struct v8 *v8, uint64_t shared);
/* What a heap snapshot would call the objects that have the map; NULL if it is none. */
const char *v8_map_name(struct arena *arena, const struct v8 *v8, uint64_t map);
