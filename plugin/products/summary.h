/* NAME.summary.json. */
#ifndef VIC_PRODUCTS_SUMMARY_H
#define VIC_PRODUCTS_SUMMARY_H

#include <jansson.h>

#include "plugin/products/products.h"

/* null for NaN and infinity, which JSON lacks. */
json_t *vic_json_number(double value);

/* null for NULL. JSON is UTF-8, and a name need not be: it is then escaped. */
json_t *vic_json_text(const char *value);

/* The JSON text, which the caller frees; NULL without memory. `suffixes` are those of the products
   written, and `writing_start` is vic_seconds() when that began. */
char *vic_summarise(const vic_run_record *run, const char *const *suffixes, size_t suffix_count,
                    double writing_start);

/* The figures as a JSON object, which the caller frees; NULL without memory. */
char *vic_describe_findings(const vic_findings *findings);

#endif
