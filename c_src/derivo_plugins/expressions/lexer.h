/* Splits a phenotype into the symbols of a language. */
#pragma once
#include "derivo/rows.h"
#include "derivo_plugins/expressions/kernels.h"

#include <stdio.h>

typedef struct {
    const dv_symbol *symbol;
    const char *start, *end;
} token;

static const dv_symbol unknown_symbol = {.kind = DV_TOKEN_UNKNOWN};
static const dv_symbol number_symbol = {.kind = DV_TOKEN_NUMBER};

/* Up to eight bytes are their own key; longer names are hashed. */
static inline uint64_t name_key(const char *text, int64_t length) {
    dv_row name = {(const uint8_t *)text, length, 1};
    return length <= 8 ? dv_word_at(name, 0) : dv_hash_row(name).low | 1;
}

static inline uint64_t token_key(token token) {
    return name_key(token.start, token.end - token.start);
}

/* The slot that holds the key, or the empty one where it belongs. */
static inline dv_symbol *slot_for(const dv_language *language, uint64_t key) {
    uint64_t mask = (uint64_t)language->slots - 1, slot = key * 0x9e3779b97f4a7c15u >> 40 & mask;
    while (language->symbols[slot].key != key && language->symbols[slot].key)
        slot = (slot + 1) & mask;
    return &language->symbols[slot];
}

static inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline const char *skip_digits(const char *text) {
    while (is_digit(*text))
        text++;
    return text;
}

static inline bool starts_number(const dv_language *language, const char *text) {
    text += language->lisp && (*text == '-' || *text == '+');
    return is_digit(text[*text == '.']);
}

static inline token scan_number(const dv_language *language, const char *start) {
    const char *end = skip_digits(start + (*start == '-' || *start == '+'));
    if (*end == '.')
        end = skip_digits(end + 1);
    if (*end == 'e' || *end == 'E') {
        const char *exponent = end + 1 + (end[1] == '-' || end[1] == '+');
        end = is_digit(*exponent) ? skip_digits(exponent) : end;
    }
    const dv_symbol *symbol = &number_symbol;
    for (; language->characters[(uint8_t)*end] >= DV_DIGIT; end++)
        symbol = &unknown_symbol; /* as in 2x or 1.0.0 */
    return (token){symbol, start, end};
}

static DV_INLINE token scan(const dv_language *language, const char *text) {
    const uint8_t *characters = language->characters;
    while (characters[(uint8_t)*text] == DV_BLANK)
        text++;
    const dv_symbol *initial = &language->single[(uint8_t)*text];
    if (characters[(uint8_t)*text] == DV_PUNCTUATION) {
        if (!*text)
            return (token){initial, text, text};
        if (text[1] == '_' && !strncmp(text, "|_div_|", 7)) /* SGE's protected division */
            return (token){slot_for(language, name_key(text, 7)), text, text + 7};
        const dv_symbol *pair = slot_for(language, name_key(text, 2));
        return pair->key && text[1] ? (token){pair, text, text + 2}
                                    : (token){initial, text, text + 1};
    }
    if (characters[(uint8_t)*text] == DV_DIGIT && starts_number(language, text))
        return scan_number(language, text);
    if (characters[(uint8_t)text[1]] < DV_DIGIT)
        return (token){initial, text, text + 1};
    const char *end = text + 2;
    while (characters[(uint8_t)*end] >= DV_DIGIT)
        end++;
    return (token){slot_for(language, name_key(text, end - text)), text, end};
}

/* Goes through strtod without a decimal point, which would depend on the locale. */
static double long_number(const char *text, const char *end) {
    enum { DIGITS = 800 }; /* more than any double needs to round correctly */
    char digits[DIGITS + 32] = "0";
    int length = 1;
    long long exponent = 0;
    for (bool fraction = false; text < end && (is_digit(*text) || *text == '.'); text++) {
        if (*text == '.') {
            fraction = true;
        } else if (length == DIGITS) {
            exponent += !fraction;
        } else {
            if (length > 1 || *text != '0')
                digits[length++] = *text;
            exponent -= fraction;
        }
    }
    if (text < end) {
        long long written = strtoll(text + 1, NULL, 10), huge = 1LL << 40;
        exponent += written > huge ? huge : written < -huge ? -huge : written;
    }
    snprintf(digits + length, sizeof digits - (size_t)length, "e%lld", exponent);
    return strtod(digits, NULL);
}

static inline double number_of(token token) {
    double sign = *token.start == '-' ? -1 : 1;
    const char *start = token.start + (*token.start == '-' || *token.start == '+');
    if (token.end - start > 15)
        return sign * long_number(start, token.end);
    /* Both integers are exact as doubles, so one division rounds correctly. */
    int64_t digits = 0, scale = 0;
    for (const char *at = start; at < token.end; at++) {
        if (*at == '.') {
            scale = 1;
        } else if (is_digit(*at)) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        } else {
            return sign * long_number(start, token.end);
        }
    }
    return sign * (double)digits / (double)(scale ? scale : 1);
}
