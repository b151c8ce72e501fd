#include "plugin/products/image_product.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fits_io/image.h"
#include "ms_io/image.h"
#include "plugin/files/image_file.h"

enum {
    MAX_CARDS = VIC_MAX_FOUND_FIGURES + 2
};

typedef struct {
    const vic_results *results;
    const vic_product *product;
    vic_image_axes axes;
    const vic_stack *limit; /* the primary beam, if the pixels are masked by it */
    double pblimit;
    float *buffer;
    uint8_t *is_valid;
    vic_beam *beams;
} writing;

static void writing_clear(writing *work) {
    free(work->buffer);
    free(work->is_valid);
    free(work->beams);
}

/* Whether the product is `stem`, or one of its Taylor terms or the like. */
static bool is_kind_of(const vic_product *product, const char *stem) {
    size_t length = strlen(stem);
    return strcspn(product->name, ".") == length && strncmp(product->name, stem, length) == 0;
}

/* FITS can mask a pixel only by blanking it, which would lose part of the primary beam. */
static bool is_limited(const vic_run_record *run, const vic_product *product) {
    bool is_sky = is_kind_of(product, "image") || is_kind_of(product, "residual") ||
                  is_kind_of(product, "dirty");
    bool is_beam = is_kind_of(product, "pb") && product->kind == VIC_PRODUCT_CASA;
    return run->pblimit > 0 && (is_sky || is_beam);
}

static vic_status get_plane(void *context, int plane, vic_plane_view *view, vic_error *error) {
    writing *work = context;
    const vic_product *product = work->product;
    size_t count = vic_pixel_count(work->axes.geometry);
    if (work->limit) {
        const float *beam;
        VIC_TRY(vic_stack_read(work->results, work->limit, plane, work->buffer, &beam, error));
        for (size_t i = 0; i < count; i++)
            work->is_valid[i] = beam[i] > work->pblimit;
        view->is_valid = work->is_valid;
    }
    if (product->stack)
        return vic_stack_read(work->results, product->stack, plane, work->buffer, &view->pixels,
                              error);
    const vic_plane_figures *figures = &work->results->planes[plane].figures;
    float value = is_kind_of(product, "mask") ? 1 : (float)figures->weight_sums[product->term];
    for (size_t i = 0; i < count; i++)
        work->buffer[i] = value;
    view->pixels = work->buffer;
    return VIC_OK;
}

/* Every plane needs a beam, so an empty one takes its neighbour's. */
static void list_beams(writing *work) {
    bool is_restored = is_kind_of(work->product, "image") || is_kind_of(work->product, "alpha");
    const vic_plane_result *planes = work->results->planes, *nearest = planes;
    int count = vic_plane_count(&work->axes);
    while (!nearest->figures.is_made && nearest < planes + count - 1)
        nearest++;
    for (int plane = 0; plane < count; plane++) {
        nearest = planes[plane].figures.is_made ? &planes[plane] : nearest;
        work->beams[plane] = is_restored ? nearest->figures.beam : nearest->figures.fitted_beam;
    }
}

/* Not DATASUM, which an editor of the file would bring up to date. */
static vic_status seal_of(vic_plane_source source, const vic_image_axes *axes, double *seal,
                          vic_error *error) {
    unsigned long sum = 0;
    for (int plane = 0; plane < vic_plane_count(axes); plane++) {
        vic_plane_view view = {0};
        VIC_TRY(source.get(source.context, plane, &view, error));
        sum = crc32_z(sum, (const Bytef *)view.pixels,
                      vic_pixel_count(axes->geometry) * sizeof(float));
    }
    *seal = (double)sum;
    return VIC_OK;
}

static size_t list_cards(const vic_results *results, vic_card cards[MAX_CARDS]) {
    size_t count = 0;
    for (int i = 0; results->findings && i < results->findings->figure_count; i++) {
        vic_found_figure figure = results->findings->figures[i];
        if (figure.card && (figure.text || isfinite(figure.value)))
            cards[count++] = (vic_card){figure.card, figure.text, figure.value, figure.comment};
    }
    if (vic_overall_figures(results, NULL).outcome.unconverged)
        cards[count++] = (vic_card){"VICWARN", "unconverged", 0, "This result must not be trusted"};
    return count;
}

static vic_status begin_writing(const vic_run_record *run, writing *work, vic_error *error) {
    const vic_product *product = work->product;
    if (is_kind_of(product, "sumwt"))
        work->axes.geometry.nx = work->axes.geometry.ny = 1;
    size_t count = vic_pixel_count(work->axes.geometry);
    work->limit = is_limited(run, product) ? vic_find_stack(run->results, "pb") : NULL;
    work->buffer = VIC_NEW(float, count);
    work->is_valid = VIC_NEW(uint8_t, count);
    work->beams = VIC_NEW(vic_beam, vic_plane_count(&work->axes));
    if (!work->buffer || !work->is_valid || !work->beams)
        return VIC_OUT_OF_MEMORY(error);
    list_beams(work);
    return VIC_OK;
}

vic_status vic_write_image_product(const vic_run_record *run, const vic_product *product,
                                   vic_error *error) {
    __attribute__((cleanup(writing_clear)))
    writing work = {run->results, product, run->results->axes, .pblimit = run->pblimit};
    VIC_TRY(begin_writing(run, &work, error));
    vic_plane_source source = {get_plane, &work};
    vic_card cards[MAX_CARDS];
    const char *unit = product->stack ? product->stack->unit : "";
    bool has_beam = strcmp(unit, "Jy/beam") == 0 || is_kind_of(product, "alpha");
    vic_image_description header = {
        .axes = &run->results->axes,
        .holds_sums = is_kind_of(product, "sumwt"),
        .has_weight_image = vic_find_stack(run->results, "weight"),
        .beams = has_beam ? work.beams : NULL,
        .product = product->name,
        .unit = unit,
        .parameters = run->parameters,
        .parameter_count = run->parameter_count,
        .cards = cards,
        .card_count = list_cards(run->results, cards),
        .sample_count = product->stack ? product->stack->sample_count : 0,
    };
    if (run->coordinates_from &&
        vic_is_casa_image(run->coordinates_from) == (product->kind == VIC_PRODUCT_CASA))
        header.coordinates_from = run->coordinates_from;
    if (strcmp(product->name, "mask") == 0) {
        vic_card *seal = &cards[header.card_count++];
        *seal = (vic_card){"VICSEAL", .comment = "CRC-32 of the pixels as viclean wrote them"};
        VIC_TRY(seal_of(source, &work.axes, &seal->number, error));
    }
    return product->kind == VIC_PRODUCT_FITS
               ? vic_write_fits_planes(product->staged, &header, source, error)
               : vic_write_casa_image(product->staged, &header, source, error);
}

typedef struct {
    vic_image_file *file;
    float *pixels;
} reading;

static vic_status read_plane(void *context, int plane, vic_plane_view *view, vic_error *error) {
    reading *work = context;
    view->pixels = work->pixels;
    return vic_image_file_read(work->file, plane, work->pixels, error);
}

bool vic_is_image_product(const char *path, const char *name) {
    VIC_AUTO_PTR(vic_image_file) file = NULL;
    vic_error ignored;
    if (vic_image_file_open(path, &file, &ignored) != VIC_OK ||
        strcmp(vic_image_file_text(file, "VICPROD", (char[VIC_NAME_SIZE]){0}), name) != 0)
        return false;
    if (strcmp(name, "mask") != 0)
        return true;
    double seal;
    VIC_AUTO float *pixels = VIC_NEW(float, vic_pixel_count(file->axes.geometry));
    vic_plane_source source = {read_plane, &(reading){file, pixels}};
    return pixels && seal_of(source, &file->axes, &seal, &ignored) == VIC_OK &&
           seal == vic_image_file_number(file, "VICSEAL");
}
