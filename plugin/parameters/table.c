#include "plugin/parameters/table.h"

#include <assert.h>

/* For the limits and choices that the rows name. */
#include "clean/clean.h"
#include "diffusion/vicddpm.h"
#include "imager/imager.h"
#include "measure/gridder/gridder.h"
#include "plugin/parameters/notations.h"
#include "simulate/simulate.h"
#include "train/general.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ABOVE(low, high) .range = {low, high, true}
#define FROM(low, high) .range = {low, high, false}
#define WITH_METHODS(...) .needs = "deconvolver", .needed_values = LIST(__VA_ARGS__)
#define WITH_CLEAN WITH_METHODS("hogbom", "clark", "multiscale", "mtmfs")
#define WITH_VICDDPM WITH_METHODS("vicddpm")
#define WITH_PAPER .needs = "recipe", .needed_values = LIST("paper")

/* Whole numbers travel as doubles. */
#define LARGEST_WHOLE 1e15

enum {
    IMAGE = 1 << VIC_COMMAND_IMAGE,
    INFO = 1 << VIC_COMMAND_INFO,
    SIMULATE = 1 << VIC_COMMAND_SIMULATE,
    TRAIN = 1 << VIC_COMMAND_TRAIN,
    DECONVOLVE = 1 << VIC_COMMAND_DECONVOLVE,
    COMPARE = 1 << VIC_COMMAND_COMPARE,
    STRUCTURE = 1 << VIC_COMMAND_TEST_STRUCTURE,
    GRIDDING = IMAGE | COMPARE,
    SOLVING = GRIDDING | DECONVOLVE,
};

static_assert(VIC_DEFAULT_MEAN_STEPS == 12, "the default of --steps is spelt out below");

/* clang-format off */
const char *const vic_method_names[] = {
    [VIC_METHOD_VICDDPM] = "vicddpm", [VIC_METHOD_HOGBOM] = "hogbom", [VIC_METHOD_CLARK] = "clark",
    [VIC_METHOD_MULTISCALE] = "multiscale", [VIC_METHOD_MTMFS] = "mtmfs", [VIC_METHOD_MEM] = "mem",
    [VIC_METHOD_SPARSE] = "sparse", [VIC_METHOD_SARA] = "sara", [VIC_METHOD_MCMC] = "mcmc", NULL};

const vic_command vic_commands[] = {
    [VIC_COMMAND_IMAGE] = {
        "image", "make images from Measurement Sets or UVFITS files",
        "Makes a continuum image, Stokes planes or a cube, of one field or a mosaic. Writes "
        "NAME.image.fits, NAME.model.fits, NAME.residual.fits, NAME.dirty.fits, NAME.psf.fits, the "
        "picture NAME.png and NAME.summary.json; vicddpm adds NAME.std.fits. They replace those of "
        "an earlier run only when all are complete. Options have tclean's names and meanings. Under "
        "mpirun, the ranks share a cube's planes, or one plane's visibilities or chains.",
        LIST("viclean image data.ms",
             "viclean image data.ms --imagename out --imsize 128 --cell 1arcsec --nsamples 8",
             "viclean image data.ms --deconvolver multiscale --weighting briggs",
             "viclean image lo.uvfits hi.uvfits --selfcal vlbi")},
    [VIC_COMMAND_INFO] = {
        "info", "summarise visibilities, and suggest a cell and size",
        "Lists each file's fields, spectral windows and flags, then the uv coverage and noise of "
        "the selected data, and the cell and size that the image command would choose.",
        LIST("viclean info data.ms", "viclean info data.ms --field galaxy --spw 0:1~3")},
    [VIC_COMMAND_SIMULATE] = {
        "simulate", "observe a model sky with an array",
        "Writes the visibilities of a FITS image or a built-in sky, with thermal noise and optional "
        "gain errors. The true sky goes beside them: NAME.sky.fits for NAME.ms or NAME.uvfits. "
        "Unless stated, defaults suit the array.",
        LIST("viclean simulate crescent.uvfits --array eht2017 --sky crescent",
             "viclean simulate m31.ms --array vla --sky M31.fits --duration 2h --noise 50uJy")},
    [VIC_COMMAND_TRAIN] = {
        "train", "train or fine-tune vicddpm's network",
        "Trains on simulated observations, and writes weights that the image command takes as "
        "--network. Beside NAME.safetensors go NAME.checkpoint and the plot NAME.loss.png. All are "
        "saved along the way, and on Ctrl-C. Under mpirun, the ranks share each batch.",
        LIST("viclean train tuned.safetensors --vis data.ms --skies cube.fits --minutes 30",
             "viclean train new.safetensors --network none --steps 100000 --device gpu",
             "viclean train new.safetensors --resume",
             "viclean train paper.safetensors --recipe paper --width 32 --no-visibilities")},
    [VIC_COMMAND_DECONVOLVE] = {
        "deconvolve", "deconvolve a residual image that another imager made",
        "Runs the minor cycle alone, with any deconvolver, on the residual and PSF that tclean, "
        "WSClean or viclean left under NAME, in FITS or CASA format. Adds to NAME.model, and rewrites "
        "NAME.residual and NAME.image, only when all are complete. NAME.mask and NAME.pb are used if "
        "they are there.",
        LIST("viclean deconvolve data --deconvolver multiscale --threshold 1mJy",
             "viclean deconvolve new --residual out.dirty.fits --psf out.psf.fits")},
    [VIC_COMMAND_COMPARE] = {
        "compare", "run several deconvolvers on one data set",
        "Scores each by its fit, its fit to withheld visibilities and, if that is known, the true sky. "
        "Writes NAME.compare.html, a self-contained page, its figure NAME.compare.png, its numbers "
        "NAME.compare.json, and each model as NAME.compare.DECONVOLVER.fits.",
        LIST("viclean compare crescent.uvfits --truth crescent.sky.fits",
             "viclean compare data.ms --imsize 128 --deconvolvers hogbom,vicddpm")},
    [VIC_COMMAND_TEST_STRUCTURE] = {
        "test-structure", "test whether the data support features of a finished run",
        "Takes a finished run and regions. After mem, sparse or sara it paints each region over and "
        "tests the result against the credible region; after mcmc, or vicddpm with --nsamples, it "
        "gives each region's flux with its interval. Writes NAME.structure.png, NAME.structure.json "
        "and NAME.surrogate.fits.",
        LIST("viclean test-structure out --regions 'circle[[64pix, 64pix], 5arcsec]'")},
};

const vic_table_row vic_table[] = {
#define ROW(id, ...) [VIC_P_##id] = {__VA_ARGS__},
#include "plugin/parameters/rows/all.def"
};
/* clang-format on */
