/* Each operation as a loop over lanes. */
#include "derivo_plugins/synthesis/helpers.h"
#include "derivo_plugins/synthesis/lanes.h"

/* An operation, and its value for one `lane` with the operands a, b and c. */
/* clang-format off */
#define OPERATIONS(X) \
    X(PY_ADD, add(lane, a, b)) \
    X(PY_SUBTRACT, subtract(lane, a, b)) \
    X(PY_MULTIPLY, multiply(lane, a, b)) \
    X(PY_DIVIDE, divide(lane, a, b)) \
    X(PY_FLOOR_DIVIDE, floor_divide(lane, a, b)) \
    X(PY_MODULO, modulo(lane, a, b)) \
    X(PY_POWER, power(lane, a, b)) \
    X(PY_BIT_AND, bitwise(lane, a, b, PY_BIT_AND)) \
    X(PY_BIT_OR, bitwise(lane, a, b, PY_BIT_OR)) \
    X(PY_BIT_XOR, bitwise(lane, a, b, PY_BIT_XOR)) \
    X(PY_ADD_IN_PLACE, add_in_place(lane, a, b)) \
    X(PY_MULTIPLY_IN_PLACE, multiply_in_place(lane, a, b)) \
    X(PY_LESS, boolean(is_less(lane, a, b))) \
    X(PY_LESS_EQUAL, boolean(!is_less(lane, b, a))) \
    X(PY_GREATER, boolean(is_less(lane, b, a))) \
    X(PY_GREATER_EQUAL, boolean(!is_less(lane, a, b))) \
    X(PY_EQUAL, boolean(are_equal(lane, a, b))) \
    X(PY_UNEQUAL, boolean(!are_equal(lane, a, b))) \
    X(PY_IN, boolean(search(lane, b, a) >= 0)) \
    X(PY_NOT_IN, boolean(search(lane, b, a) < 0)) \
    X(PY_NOT, boolean(!is_true(a))) \
    X(PY_NEGATE, negate(lane, a)) \
    X(PY_PLUS, plus(lane, a)) \
    X(PY_ITEM, item(lane, a, b)) \
    X(PY_SLICE, slice(lane, a, b, c, value_in(operands[3], at))) \
    X(PY_HUGE, unheld(lane)) \
    X(PY_REVERSED, reversed(lane, a)) \
    X(PY_MIN, extreme(lane, a, b, false)) \
    X(PY_MAX, extreme(lane, a, b, true)) \
    X(PY_SUM, sum(lane, a)) \
    X(PY_ANY, boolean(has_truth(lane, a, true))) \
    X(PY_ALL, boolean(!has_truth(lane, a, false))) \
    X(PY_SORTED, sorted(lane, a)) \
    X(PY_LIST, to_list(lane, a)) \
    X(PY_JOIN, join(lane, a, b)) \
    X(PY_LEN, length(lane, a)) \
    X(PY_ABS, absolute(lane, a)) \
    X(PY_RANGE, make_range(lane, a, b, c)) \
    X(PY_BOOL, boolean(is_true(a))) \
    X(PY_INT, to_integer(lane, a)) \
    X(PY_FLOAT, to_real(lane, a)) \
    X(PY_STR, to_string(lane, a)) \
    X(PY_ROUND, round_to(lane, a, b)) \
    X(PY_ORD, code_of(lane, a)) \
    X(PY_CHR, character(lane, a)) \
    X(PY_CEIL, to_whole(lane, a, ceil)) \
    X(PY_FLOOR, to_whole(lane, a, floor)) \
    X(PY_SQRT, square_root(lane, a)) \
    X(PY_GCD, common_divisor(lane, a, b)) \
    X(PY_COUNT, count_of(lane, a, b)) \
    X(PY_INDEX, index_of(lane, a, b)) \
    X(PY_FIND, find(lane, a, b)) \
    X(PY_RFIND, find_last(lane, a, b)) \
    X(PY_STARTSWITH, has_affix(lane, a, b, false)) \
    X(PY_ENDSWITH, has_affix(lane, a, b, true)) \
    X(PY_SPLIT, split(lane, a, b)) \
    X(PY_REPLACE, replace(lane, a, b, c)) \
    X(PY_STRIP, strip(lane, a, b, PY_STRIP)) \
    X(PY_LSTRIP, strip(lane, a, b, PY_LSTRIP)) \
    X(PY_RSTRIP, strip(lane, a, b, PY_RSTRIP)) \
    X(PY_UPPER, recase(lane, a, PY_UPPER)) \
    X(PY_LOWER, recase(lane, a, PY_LOWER)) \
    X(PY_SWAPCASE, recase(lane, a, PY_SWAPCASE)) \
    X(PY_CAPITALIZE, recase(lane, a, PY_CAPITALIZE)) \
    X(PY_TITLE, recase(lane, a, PY_TITLE)) \
    X(PY_ISALPHA, classify(lane, a, PY_ISALPHA)) \
    X(PY_ISDIGIT, classify(lane, a, PY_ISDIGIT)) \
    X(PY_ISALNUM, classify(lane, a, PY_ISALNUM)) \
    X(PY_ISSPACE, classify(lane, a, PY_ISSPACE)) \
    X(PY_ISUPPER, classify(lane, a, PY_ISUPPER)) \
    X(PY_ISLOWER, classify(lane, a, PY_ISLOWER)) \
    X(PY_SAFE_DIVIDE, can_divide_by(lane, b) ? divide(lane, a, b) : a) \
    X(PY_SAFE_FLOOR_DIVIDE, can_divide_by(lane, b) ? floor_divide(lane, a, b) : a) \
    X(PY_SAFE_MODULO, can_divide_by(lane, b) ? modulo(lane, a, b) : a) \
    X(PY_SAFE_BOOL_ITEM, safe_item(lane, a, b, boolean(false))) \
    X(PY_SAFE_INT_ITEM, safe_item(lane, a, b, integer(0))) \
    X(PY_SAFE_FLOAT_ITEM, safe_item(lane, a, b, real(lane, 0))) \
    X(PY_SAFE_STR_ITEM, safe_item(lane, a, b, string(no_text, 0))) \
    X(PY_SAFE_CHR, character(lane, modulo(lane, a, integer(LAST_ASCII + 1)))) \
    X(PY_SAFE_ORD, safe_code(lane, a)) \
    X(PY_SAFE_SPLIT, is_true(b) ? split(lane, a, b) : new_list(lane, 0)) \
    X(PY_SAFE_RANGE, safe_range(lane, a, b)) \
    X(PY_SAFE_STORE, safe_store(lane, a, b, c)) \
    X(PY_SAFE_DELETE, safe_delete(lane, a, b)) \
    X(PY_STORE, store(lane, b, c, a)) \
    X(PY_APPEND, append(lane, a, b)) \
    X(PY_EXTEND, extend(lane, a, b)) \
    X(PY_INSERT, insert(lane, a, b, c)) \
    X(PY_POP, pop(lane, a, b)) \
    X(PY_REMOVE, discard(lane, a, index_of(lane, a, b))) \
    X(PY_REVERSE, refill(lane, a, reversed(lane, a))) \
    X(PY_SORT, refill(lane, a, sorted(lane, a)))
/* clang-format on */

/* Operands that an operation does not name are never loaded. */
#define DEFINE(op, result)                                                                         \
    static void apply_##op(const operand *operands, const lane_set *set, const machine *machine,   \
                           value *out) {                                                           \
        const operand first = operands[0], second = operands[1], third = operands[2];              \
        lane *const lanes = machine->lanes;                                                        \
        const unsigned lane_mask = machine->lane_mask;                                             \
        FOR_LANES(at, set) {                                                                       \
            lane *lane = lanes + ((unsigned)at & lane_mask);                                       \
            const value a = value_in(first, at), b = value_in(second, at),                         \
                        c = value_in(third, at);                                                   \
            (void)lane, (void)a, (void)b, (void)c;                                                 \
            out[at] = (result);                                                                    \
        }                                                                                          \
    }
#define ENTRY(op, result) [op] = apply_##op,

OPERATIONS(DEFINE)

operation *const operations[] = {OPERATIONS(ENTRY)};
