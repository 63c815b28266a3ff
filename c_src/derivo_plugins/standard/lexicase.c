#include "derivo/random.h"
#include "derivo/vector.h"
#include "derivo_plugins/standard/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A pool with fewer words is better listed; so is one that needs more looks for each word. */
enum { FEWEST_WORDS = 4, LOOKS_PER_WORD = 16 };

/* The kinds that are left: as bits while they are many, and then as a list. */
typedef struct {
    uint64_t *bits;
    uint32_t *words; /* those of the bits that are not zero */
    uint32_t *list;
    int64_t word_count, size;
} pool;

typedef struct {
    const dv_contest *contest;
    dv_random random;
    uint32_t *deck; /* of cases, shuffled only as far as needed */
    int64_t dealt;
    int64_t stride; /* words in a set of kinds */
    pool opening;   /* those that pass the first case */
    pool pool;
} selector;

/* Copies those of the pool that pass the case, perhaps in place. At least one does. */
static int64_t filter(const dv_contest *contest, int64_t next, const uint32_t *pool, int64_t size,
                      uint32_t *passed) {
    const double *errors = contest->errors + next * contest->kinds;
    double best = INFINITY;
    for (int64_t at = 0; at < size; at++)
        best = errors[pool[at]] < best ? errors[pool[at]] : best;
    double bar = best + contest->epsilons[next];
    int64_t kept = 0;
    for (int64_t at = 0; at < size; at++) {
        uint32_t kind = passed[kept] = pool[at];
        kept += !(errors[kind] > bar);
    }
    return kept;
}

static uint32_t draw_by_copies(const uint32_t *pool, int64_t size, const int64_t *copies,
                               dv_random *random) {
    int64_t total = 0, at = 0;
    for (int64_t each = 0; each < size; each++)
        total += copies[pool[each]];
    for (int64_t skip = dv_below(random, (uint64_t)total); at + 1 < size; at++)
        if ((skip -= copies[pool[at]]) < 0)
            break;
    return pool[at];
}

static int64_t deal(selector *selector) {
    uint32_t *deck = selector->deck + selector->dealt;
    uint32_t place = dv_below(&selector->random, selector->contest->cases - selector->dealt++);
    uint32_t next = deck[place];
    deck[place] = deck[0];
    return deck[0] = next;
}

static inline bool holds(const uint64_t *bits, int64_t kind) {
    return bits[kind >> 6] >> (kind & 63) & 1;
}

/* The pool's best is mostly close to the best of all, so nearly the same kinds pass. This takes
 * those 64 at a time, and adds the few others. If they are not few, it gives up. */
static bool filter_by_index(selector *selector, int64_t next) {
    const dv_contest *contest = selector->contest;
    const int64_t *order = contest->orders + next * contest->kinds;
    const double *errors = contest->errors + next * contest->kinds;
    pool *pool = &selector->pool;
    int64_t looks = LOOKS_PER_WORD * pool->word_count, best = 0, others = 0;
    while (!holds(pool->bits, order[best]))
        if (++best > looks)
            return false;
    double bar = errors[order[best]] + contest->epsilons[next];
    for (int64_t at = contest->passes[next]; at < contest->kinds && !(errors[order[at]] > bar);
         at++) {
        if (!looks--)
            return false;
        pool->list[others] = (uint32_t)order[at];
        others += holds(pool->bits, order[at]);
    }
    const uint64_t *passing = contest->passing + next * selector->stride;
    for (int64_t at = 0; at < pool->word_count; at++)
        pool->bits[pool->words[at]] &= passing[pool->words[at]];
    for (int64_t at = 0; at < others; at++)
        pool->bits[pool->list[at] >> 6] |= (uint64_t)1 << (pool->list[at] & 63);
    int64_t kept = 0;
    for (int64_t at = 0; at < pool->word_count; at++)
        kept += pool->bits[pool->words[kept] = pool->words[at]] != 0;
    pool->word_count = kept;
    return true;
}

/* Keeps those that pass, unless none does. Returns whether more than one is left. */
static inline bool filter_by_bits(pool *pool, const uint64_t *passing) {
    uint64_t passed = 0, failed = 0;
    for (int64_t at = 0; at < pool->word_count; at++) {
        uint32_t word = pool->words[at];
        passed |= pool->bits[word] & passing[word];
        failed |= pool->bits[word] & ~passing[word];
    }
    if (!passed | !failed)
        return true;
    int64_t kept = 0;
    for (int64_t at = 0; at < pool->word_count; at++) {
        uint32_t word = pool->words[kept] = pool->words[at];
        kept += (pool->bits[word] &= passing[word]) != 0;
    }
    pool->word_count = kept;
    return (kept > 1) | ((passed & (passed - 1)) != 0);
}

/* Filters for as long as the index helps, and lists what is left. */
static void narrow(selector *selector) {
    const dv_contest *contest = selector->contest;
    pool *pool = &selector->pool, *opening = &selector->opening;
    int64_t refused = -1;
    memcpy(pool->bits, opening->bits, (size_t)selector->stride * sizeof *pool->bits);
    memcpy(pool->words, opening->words, (size_t)opening->word_count * sizeof *pool->words);
    pool->word_count = opening->word_count;
    uint64_t first = pool->bits[pool->words[0]];
    bool open = !contest->errors && (pool->word_count > 1 || (first & (first - 1)));
    while (open && selector->dealt < contest->cases)
        open = filter_by_bits(pool, contest->passing + deal(selector) * selector->stride);
    while (contest->errors && refused < 0 && pool->word_count >= FEWEST_WORDS &&
           selector->dealt < contest->cases) {
        int64_t next = deal(selector);
        refused = filter_by_index(selector, next) ? -1 : next;
    }
    int64_t size = 0;
    for (int64_t at = 0; at < pool->word_count; at++)
        for (uint64_t bits = pool->bits[pool->words[at]]; bits; bits &= bits - 1)
            pool->list[size++] = 64 * pool->words[at] + (uint32_t)__builtin_ctzll(bits);
    pool->size = refused < 0 ? size : filter(contest, refused, pool->list, size, pool->list);
}

static void open_with(selector *selector, int64_t first) {
    const dv_contest *contest = selector->contest;
    pool *opening = &selector->opening;
    if (contest->passing) {
        size_t bytes = (size_t)selector->stride * sizeof *opening->bits;
        memcpy(opening->bits, contest->passing + first * selector->stride, bytes);
        opening->word_count = 0;
        for (uint32_t word = 0; word < selector->stride; word++)
            opening->word_count += opening->bits[opening->words[opening->word_count] = word] != 0;
        return;
    }
    for (uint32_t kind = 0; kind < contest->kinds; kind++)
        opening->list[kind] = kind;
    opening->size = filter(contest, first, opening->list, contest->kinds, opening->list);
}

/* Meeting the first case again changes nothing. */
static uint32_t select_one(selector *selector) {
    const dv_contest *contest = selector->contest;
    pool *left = contest->passing ? &selector->pool : &selector->opening, *pool = &selector->pool;
    selector->dealt = 0;
    if (contest->passing)
        narrow(selector);
    for (; left->size > 1 && selector->dealt < contest->cases; left = pool)
        pool->size = filter(contest, deal(selector), left->list, left->size, pool->list);
    return draw_by_copies(left->list, left->size, contest->copies, &selector->random);
}

/* It is freed with its bits. */
static pool new_pool(int64_t kinds, int64_t stride) {
    uint64_t *bits = malloc((size_t)(stride + (stride + kinds) / 2 + 1) * sizeof *bits);
    uint32_t *words = bits ? (uint32_t *)(bits + stride) : NULL;
    return (pool){bits, words, bits ? words + stride : NULL, 0, 0};
}

enum { ABREAST = 4 };
typedef uint64_t abreast __attribute__((vector_size(8 * ABREAST)));

/* Several squares of bits at once, by swapping ever smaller blocks across the diagonal. */
static DV_INLINE void transpose(abreast squares[64]) {
    uint64_t mask = UINT32_MAX;
    DV_UNROLLED for (int size = 32; size; size /= 2, mask ^= mask << size) {
        for (int block = 0; block < 64; block += 2 * size)
            for (int row = block; row < block + size; row++) {
                abreast differ = (squares[row] >> size ^ squares[row + size]) & mask;
                squares[row] ^= differ << size, squares[row + size] ^= differ;
            }
    }
}

DV_VECTORISED void dv_passing(uint64_t *passing, const uint64_t *failures, const int64_t *rows,
                              int64_t kinds, int64_t words) {
    int64_t stride = (kinds + 63) / 64;
    for (int64_t word = 0; word < words; word += ABREAST) {
        int64_t width = words - word < ABREAST ? words - word : ABREAST;
        for (int64_t group = 0; group < stride; group++) {
            abreast squares[64] = {{0}};
            for (int64_t kind = 64 * group; kind < kinds && kind < 64 * group + 64; kind++)
                for (int each = 0; each < width; each++)
                    squares[kind & 63][each] = ~failures[rows[kind] * words + word + each];
            transpose(squares);
            for (int each = 0; each < width; each++)
                for (int bit = 0; bit < 64; bit++)
                    passing[(64 * (word + each) + (bit ^ 7)) * stride + group] = squares[bit][each];
        }
    }
    for (uint64_t *row = passing; row < passing + 64 * words * stride; row += stride) {
        uint64_t any = 0;
        for (int64_t group = 0; !any && group < stride; group++)
            any |= row[group];
        for (int64_t group = 0; !any && group < stride; group++)
            row[group] = group + 1 < stride ? UINT64_MAX : UINT64_MAX >> (-kinds & 63);
    }
}

int64_t dv_find_kinds(int64_t *edges, const uint8_t *rows, int64_t bytes, const int64_t *order,
                      int64_t count) {
    int64_t kinds = 0;
    for (int64_t at = 0; at < count; at++) {
        edges[kinds] = at;
        kinds +=
            !at || memcmp(rows + order[at] * bytes, rows + order[at - 1] * bytes, (size_t)bytes);
    }
    edges[kinds] = count;
    return kinds;
}

dv_status dv_lexicase(const dv_contest *contest, int64_t *picks, int64_t count, uint64_t seed) {
    int64_t stride = (contest->kinds + 63) / 64;
    selector selector = {
        .contest = contest,
        .random = dv_seeded(seed),
        .deck = malloc((size_t)contest->cases * sizeof(uint32_t)),
        .stride = stride,
        .opening = new_pool(contest->kinds, stride),
        .pool = new_pool(contest->kinds, stride),
    };
    bool ready = selector.deck && selector.opening.bits && selector.pool.bits;
    for (uint32_t each = 0; ready && each < contest->cases; each++)
        selector.deck[each] = each;
    for (int64_t pick = 0, first = -1; ready && pick < count; pick++) {
        if (picks[pick] != first)
            open_with(&selector, first = picks[pick]);
        picks[pick] = select_one(&selector);
    }
    free(selector.deck);
    free(selector.opening.bits);
    free(selector.pool.bits);
    return ready ? DV_OK : DV_NO_MEMORY;
}
