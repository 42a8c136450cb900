/* The matching loop that every scanner shares. A scanner's file defines these, then includes this:
 *
 *   SCANNER_TARGET
 *       the attributes that enable its instructions
 *   size_t same_prefix(const char *key, const char *text)
 *       how many bytes come before the first that differs or is FORM_HOLE in the key
 *   size_t digit_run(const char *text, uint64_t *value)
 *       how many digits start the text, up to 16, and their value
 */
#ifndef FORMAT_JSON_SCANNER_LOOP_H
#define FORMAT_JSON_SCANNER_LOOP_H

#include "format/json/scanner.h"

/* As decimal_scan, to which it leaves the rare long numbers. */
static inline SCANNER_TARGET size_t scan_number(const char *text, struct decimal *number)
{
    uint64_t whole;
    uint64_t fraction = 0;
    size_t whole_len = digit_run(text, &whole);
    size_t scale = text[whole_len] == '.' ? digit_run(text + whole_len + 1, &fraction) : 0;
    size_t len = whole_len + scale + (scale != 0);

    if (UNLIKELY(whole_len == 0 || whole_len + scale > POWER_OF_TEN_MAX || is_digit(text[len]) ||
                 (text[0] == '0' && whole_len > 1)))
        return decimal_scan((struct str){text, FORM_SLACK}, number);
    *number = (struct decimal){whole * powers_of_ten[scale] + fraction, (uint32_t)scale};
    return len;
}

/* Where the text parts from a form: the form that goes on with a number, or else with that byte. */
static SCANNER_TARGET struct form *change_form(const struct forms *forms, const struct form *form,
                                               uint32_t at, const char *text)
{
    struct decimal number;

    if (is_digit(*text) && form->key[at] != FORM_HOLE) {
        struct form *with_hole = forms_branch(forms, form, at, FORM_HOLE);
        if (with_hole && scan_number(text, &number))
            return with_hole;
    }
    return *text == FORM_HOLE ? NULL : forms_branch(forms, form, at, *text);
}

static SCANNER_TARGET struct form *match_form(struct forms *forms, const char *text,
                                              struct decimal numbers[FORM_HOLES_MAX],
                                              struct form_match *match)
{
    struct form *form = forms->guesses[forms->history];
    size_t count = 0;
    uint32_t at = 0;

    for (form = form ? form : forms->root;;) {
        size_t same = same_prefix(form->key + at, text);
        at += (uint32_t)same;
        text += same;
        if (at == form->key_len)
            break;

        size_t len = form->key[at] == FORM_HOLE ? scan_number(text, &numbers[count]) : 0;
        if (LIKELY(len)) {
            count++;
            at++;
            text += len;
        } else if (!(form = change_form(forms, form, at, text))) {
            return NULL;
        }
    }
    forms_saw(forms, form);
    *match = (struct form_match){text - 1, count};
    return form;
}

#endif
