#include "derivo/rows.h"
#include "derivo_plugins/toolkit/kernels.h"

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline const char *skip_spaces(const char *at) {
    while (*at == ' ')
        at++;
    return at;
}

/* Reads the codons that start at a digit. Returns their end, or NULL if they are not plain. */
static const char *read_codons(uint32_t *codons, int64_t *count, const char *at, uint32_t top) {
    bool commas = false;
    for (;;) {
        uint64_t codon = 0;
        for (; is_digit(*at); at++)
            if ((codon = codon * 10 + (uint64_t)(*at - '0')) > top)
                return NULL;
        codons[(*count)++] = (uint32_t)codon;
        at = skip_spaces(at);
        bool comma = *at == ',' || *at == ';' || *at == '\t';
        if (!comma && !is_digit(*at))
            return at;
        commas = *count == 1 ? comma : commas;
        at = skip_spaces(at + comma);
        if (comma != commas || !is_digit(*at))
            return NULL;
    }
}

dv_status dv_read_genomes(dv_rows *out, const char *text, int64_t length, uint32_t top) {
    for (const char *at = text, *end = text + length; at < end; at++) {
        if (*(at = skip_spaces(at)) == '\n')
            continue;
        DV_TRY(dv_reserve(out, 1, (int64_t)strcspn(at, "\n") / 2 + 1));
        bool bracketed = *at == '[';
        int64_t count = 0;
        at += bracketed;
        if (!is_digit(*at) || !(at = read_codons((uint32_t *)dv_tail(out), &count, at, top)))
            return DV_REFUSED;
        if (bracketed && *at++ != ']')
            return DV_REFUSED;
        if (*at != '\n' && at != end)
            return DV_REFUSED;
        dv_commit(out, count);
    }
    return DV_OK;
}
