#include "plugin/products/catalogue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Without `products`, they are only counted. */
typedef struct {
    vic_product *products;
    size_t count;
} list;

static void add(list *all, vic_product product, const char *suffix) {
    snprintf(product.suffix, sizeof product.suffix, "%s", suffix);
    if (all->products)
        all->products[all->count] = product;
    all->count++;
}

static void add_image(list *all, vic_product product, const char *name) {
    char suffix[sizeof product.suffix];
    snprintf(product.name, sizeof product.name, "%s", name);
    snprintf(suffix, sizeof suffix, ".%s%s", name, product.kind == VIC_PRODUCT_FITS ? ".fits" : "");
    add(all, product, suffix);
}

static bool starts_with(const char *name, const char *start) {
    return strncmp(name, start, strlen(start)) == 0;
}

static bool is_first_term(const vic_run_record *run, const char *name) {
    static const char *const with_terms[] = {"image", "model",  "residual", "dirty",      "psf",
                                             "pb",    "weight", "sumwt",    "image.pbcor"};
    for (size_t i = 0; run->names_terms && i < VIC_COUNT(with_terms); i++)
        if (strcmp(name, with_terms[i]) == 0)
            return true;
    return vic_term_count(run->results, name) > 1;
}

/* The first Taylor term keeps its plain name too, except where tclean's names are asked for. */
static void add_by_names(list *all, const vic_run_record *run, vic_product product,
                         const char *name) {
    bool is_term = is_first_term(run, name);
    if (!is_term || product.kind == VIC_PRODUCT_FITS || !run->names_terms)
        add_image(all, product, name);
    int stem = (int)strcspn(name, ".");
    char numbered[VIC_STACK_NAME_SIZE];
    snprintf(numbered, sizeof numbered, "%.*s.tt0%s", stem, name, name + stem);
    if (is_term)
        add_image(all, product, numbered);
}

static void add_tcleans_extras(list *all, const vic_run_record *run, bool is_deconvolved) {
    vic_product product = {.kind = VIC_PRODUCT_CASA};
    if (is_deconvolved && !vic_find_stack(run->results, "mask"))
        add_image(all, product, "mask");
    for (; product.term < vic_term_count(run->results, "psf"); product.term++)
        add_by_names(all, run, product, VIC_TERM_NAME("sumwt", product.term));
}

static void add_images(list *all, const vic_run_record *run) {
    const vic_results *results = run->results;
    vic_plane_figures overall = vic_overall_figures(results, NULL);
    bool in_casa = run->format != VIC_PRODUCTS_FITS, in_fits = run->format != VIC_PRODUCTS_CASA;
    for (const vic_stack *stack = results->stacks; stack < results->stacks + results->stack_count;
         stack++) {
        if (stack->sample_count ||
            (in_fits && (overall.has_model || !starts_with(stack->name, "model"))))
            add_by_names(all, run, (vic_product){VIC_PRODUCT_FITS, .stack = stack}, stack->name);
        if (in_casa && !stack->sample_count && !starts_with(stack->name, "dirty"))
            add_by_names(all, run, (vic_product){VIC_PRODUCT_CASA, .stack = stack}, stack->name);
    }
    if (in_casa && !run->continues)
        add_tcleans_extras(all, run, vic_is_deconvolved(&overall));
}

static void add_all(list *all, const vic_run_record *run) {
    const vic_results *results = run->results;
    add(all, (vic_product){.kind = VIC_PRODUCT_PICTURE}, ".png");
    add_images(all, run);
    for (int i = 0; results->findings && i < results->findings->attachment_count; i++) {
        const vic_attachment *attachment = &results->findings->attachments[i];
        add(all, (vic_product){VIC_PRODUCT_ATTACHMENT, .attachment = attachment},
            attachment->suffix);
    }
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++)
        for (const vic_plane_file *file = results->planes[plane].files; file; file = file->next)
            add(all, (vic_product){VIC_PRODUCT_PLANE_FILE, .file = file}, file->suffix);
    add(all, (vic_product){.kind = VIC_PRODUCT_SUMMARY}, ".summary.json");
}

/* The stacks are in the order in which threads and ranks happened to make them. */
static int compare(const void *first, const void *second) {
    const vic_product *a = first, *b = second;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strverscmp(a->suffix, b->suffix);
}

vic_product *vic_list_products(const vic_run_record *run, size_t *count) {
    list all = {0};
    add_all(&all, run);
    all = (list){.products = VIC_NEW(vic_product, all.count)};
    if (!all.products)
        return NULL;
    add_all(&all, run);
    qsort(all.products, all.count, sizeof *all.products, compare);
    *count = all.count;
    return all.products;
}
