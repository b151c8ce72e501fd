#include "plugin/parameters/table.h"

#include <assert.h>

#include "clean/clean.h"
#include "diffusion/vicddpm.h"
#include "measure/gridder/gridder.h"
#include "measure/weights.h"
#include "plugin/parameters/notations.h"
#include "simulate/simulate.h"
#include "train/general.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define ABOVE(low, high) .range = {low, high, true}
#define FROM(low, high) .range = {low, high, false}
#define WITH_CLEAN .needs = "deconvolver", .needed_values = LIST("hogbom", "clark", "multiscale")
#define WITH_VICDDPM .needs = "deconvolver", .needed_values = LIST("vicddpm")
#define WITH_PAPER .needs = "recipe", .needed_values = LIST("paper")

/* Whole numbers travel as doubles. */
#define LARGEST_WHOLE 1e15

enum {
    IMAGE = 1 << VIC_COMMAND_IMAGE,
    INFO = 1 << VIC_COMMAND_INFO,
    SIMULATE = 1 << VIC_COMMAND_SIMULATE,
    TRAIN = 1 << VIC_COMMAND_TRAIN,
};

static_assert(VIC_DEFAULT_MEAN_STEPS == 12, "the default of --steps is spelt out below");

/* clang-format off */
const vic_command vic_commands[] = {
    [VIC_COMMAND_IMAGE] = {
        "image", "make images from Measurement Sets or UVFITS files",
        "Images Stokes I of one field, with all selected channels in one plane. Writes "
        "NAME.image.fits, NAME.model.fits, NAME.residual.fits, NAME.dirty.fits, NAME.psf.fits, the "
        "picture NAME.png and NAME.summary.json; vicddpm adds NAME.std.fits. They replace those of "
        "an earlier run only when all are complete. Options have tclean's names and meanings.",
        LIST("viclean image data.ms",
             "viclean image data.ms --imsize 512 --cell 1arcsec --nsamples 16",
             "viclean image a.uvfits b.uvfits --deconvolver multiscale --weighting briggs")},
    [VIC_COMMAND_INFO] = {
        "info", "summarise visibilities, and suggest a cell and size",
        "Lists each file's fields, spectral windows and flags, then the uv coverage and noise of "
        "the selected data, and the cell and size that the image command would choose.",
        LIST("viclean info data.ms", "viclean info data.ms --field 3C286 --spw 0~3")},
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
};

const vic_table_row vic_table[] = {
    [VIC_P_WEIGHTS] = {
        {"output", "Output", VIC_TYPE_PATH, .positional = true, .placeholder = "OUTPUT",
         .help = "The file for the weights, such as NAME.safetensors."},
        TRAIN},
    [VIC_P_RESUME] = {
        {"resume", "Output", VIC_TYPE_SWITCH, .default_value = "false",
         .help = "Go on from the output's checkpoint, with its settings. The data must be named "
                 "again; the length and the learning rate may change."},
        TRAIN},
    [VIC_P_REPLACE] = {
        {"overwrite", "Output", VIC_TYPE_SWITCH, .default_value = "false",
         .help = "Replace earlier files of these names."},
        TRAIN},
    [VIC_P_SAVE_EVERY] = {
        {"save-every", "Output", VIC_TYPE_NUMBER, .placeholder = "TIME", .unit = "s",
         .default_value = "5min", .help = "The longest time between checkpoints."},
        TRAIN, FROM(0, INFINITY), .example = "10min"},

    [VIC_P_TRAINING_STEPS] = {
        {"steps", "Training", VIC_TYPE_INTEGER, .placeholder = "N", .if_absent = "no limit",
         .help = "Stop after this many batches in all. The learning rate falls towards the end."},
        TRAIN, FROM(1, 1e12), .example = "100000"},
    [VIC_P_MINUTES] = {
        {"minutes", "Training", VIC_TYPE_NUMBER, .placeholder = "N",
         .if_absent = "10, without --steps",
         .help = "Stop after this long in all, or at --steps if that comes first."},
        TRAIN, ABOVE(0, 1e7), .example = "30"},
    [VIC_P_BATCH] = {
        {"batch", "Training", VIC_TYPE_INTEGER, .placeholder = "N",
         .if_absent = "8 for each CPU rank, or 64 for each GPU",
         .help = "Problems in a step at the first image size, over all the ranks."},
        TRAIN, FROM(1, 1 << 16), .example = "32"},
    [VIC_P_LEARNING_RATE] = {
        {"learning-rate", "Training", VIC_TYPE_NUMBER, .placeholder = "RATE",
         .if_absent = "the recipe's, or far less from trained weights",
         .help = "The learning rate at its peak."},
        TRAIN, ABOVE(0, 1e3), .example = "0.001"},
    [VIC_P_TRAINING_IMSIZE] = {
        {"imsize", "Training", VIC_TYPE_INTEGER, .placeholder = "SIDE,...",
         .if_absent = "128,128,256; for paper, that of --network or 128",
         .help = "Sides of the square problems, which the steps take in turn: multiples of 16."},
        TRAIN, .most_values = VIC_MAX_TRAINING_SIDES,
        FROM(VIC_MIN_PROBLEM_SIDE, VIC_MAX_PROBLEM_SIDE), .example = "128"},

    [VIC_P_FIRST_NETWORK] = {
        {"network", "Network", VIC_TYPE_PATH, .placeholder = "FILE|none",
         .if_absent = "the built-in network, or none for paper",
         .help = "The weights to start from; none draws them at random."},
        TRAIN},
    [VIC_P_RECIPE] = {
        {"recipe", "Network", VIC_TYPE_CHOICE,
         .choices = LIST([VIC_RECIPE_GENERAL] = "general", [VIC_RECIPE_PAPER] = "paper"),
         .default_value = "general",
         .help = "general serves any array and image; paper is VIC-DDPM as published, for one of "
                 "each. A file given as --network has its own."},
        TRAIN},
    [VIC_P_WIDTH] = {
        {"width", "Network", VIC_TYPE_INTEGER, .placeholder = "N", .if_absent = "64",
         .help = "Channels at full resolution: a multiple of 16.", WITH_PAPER},
        TRAIN, FROM(VIC_PAPER_LEAST_WIDTH, VIC_PAPER_MOST_WIDTH), .example = "32"},
    [VIC_P_DIRTY_IMAGE] = {
        {"dirty-image", "Network", VIC_TYPE_SWITCH, .default_value = "true",
         .help = "Give the network the dirty image.", WITH_PAPER},
        TRAIN},
    [VIC_P_VISIBILITIES] = {
        {"visibilities", "Network", VIC_TYPE_SWITCH, .default_value = "true",
         .help = "Give the network the visibilities.", WITH_PAPER},
        TRAIN},

    [VIC_P_SKIES] = {
        {"skies", "Data", VIC_TYPE_PATHS, .placeholder = "FILE...",
         .if_absent = "the built-in skies alone",
         .help = "FITS images or cubes, which may be gzipped. Each plane is a sky."},
        TRAIN},
    [VIC_P_SHARES] = {
        {"shares", "Data", VIC_TYPE_NUMBER, .placeholder = "BUILT-IN,GIVEN,...",
         .if_absent = "1,1, or 0,1 for paper",
         .help = "How often skies are drawn from the built-in ones, and from all of --skies or "
                 "from each of its files."},
        TRAIN, .most_values = VIC_MAX_SCALES, FROM(0, 1e6), .example = "1,3"},
    [VIC_P_TRAINING_ARRAY] = {
        {"array", "Data", VIC_TYPE_PATH, .placeholder = "NAME|FILE",
         .if_absent = "random arrays, or eht-paper for paper",
         .help = "A table of stations, or one of " VIC_ARRAY_NAMES "."},
        TRAIN},
    [VIC_P_TRAINING_CELL] = {
        {"cell", "Data", VIC_TYPE_NUMBER, .placeholder = "ANGLE", .unit = "arcsec",
         .if_absent = "to suit the resolution",
         .help = "The size of a pixel, for the coverage of --array or --vis."},
        TRAIN, ABOVE(0, INFINITY), .example = "0.5arcsec"},
    [VIC_P_TRAINING_VIS] = {
        {"vis", "Data", VIC_TYPE_PATHS, .placeholder = "FILE...",
         .help = "Measurement Sets or UVFITS files whose uv coverage and weights to train on, in "
                 "place of --array."},
        TRAIN},
    [VIC_P_VIS] = {
        {"vis", "Data", VIC_TYPE_PATHS, .positional = true, .placeholder = "FILE...",
         .help = "Measurement Sets or UVFITS files. They are only read."},
        IMAGE | INFO},
    [VIC_P_FIELD] = {
        {"field", "Data", VIC_TYPE_TEXT, .placeholder = "ID|NAME",
         .if_absent = "the first with usable data",
         .help = "The field to use, by number, name or pattern such as 'NGC*'."},
        IMAGE | INFO | TRAIN},
    [VIC_P_SPW] = {
        {"spw", "Data", VIC_TYPE_TEXT, .placeholder = "SELECTION", .if_absent = "all",
         .help = "Spectral windows and channels in CASA's syntax, such as '0~3,5' or '*:4~56'."},
        IMAGE | INFO | TRAIN},
    [VIC_P_UVRANGE] = {
        {"uvrange", "Data", VIC_TYPE_TEXT, .placeholder = "SELECTION", .if_absent = "all",
         .help = "Baseline lengths in CASA's syntax, such as '0.1~20km' or '>5klambda'."},
        IMAGE | INFO | TRAIN},
    [VIC_P_DATACOLUMN] = {
        {"datacolumn", "Data", VIC_TYPE_CHOICE, .choices = LIST("data", "corrected", "model"),
         .if_absent = "corrected if there is one, else data",
         .help = "The column of a Measurement Set to read."},
        IMAGE | INFO},

    [VIC_P_IMAGENAME] = {
        {"imagename", "Image", VIC_TYPE_PATH, .placeholder = "NAME",
         .if_absent = "the first file's name, in the current folder",
         .help = "The start of the products' names. If it ends in a slash, their folder."},
        IMAGE, .unrecorded = true},
    [VIC_P_IMSIZE] = {
        {"imsize", "Image", VIC_TYPE_INTEGER, .placeholder = "NX[,NY]",
         .if_absent = "from the uv coverage",
         .help = "Width and height in pixels: any even numbers."},
        IMAGE, .most_values = 2, .even = true, FROM(VIC_MIN_IMAGE_SIDE, VIC_MAX_IMAGE_SIDE),
        .example = "512"},
    [VIC_P_CELL] = {
        {"cell", "Image", VIC_TYPE_NUMBER, .placeholder = "ANGLE[,ANGLE]", .unit = "arcsec",
         .if_absent = "from the uv coverage",
         .help = "Width and height of a pixel, in uas, mas, arcsec, arcmin, deg or rad."},
        IMAGE, .most_values = 2, ABOVE(0, INFINITY), .example = "0.5arcsec"},
    [VIC_P_WEIGHTING] = {
        {"weighting", "Image", VIC_TYPE_CHOICE,
         .choices = LIST([VIC_NATURAL] = "natural", [VIC_UNIFORM] = "uniform",
                         [VIC_BRIGGS] = "briggs"),
         .default_value = "natural",
         .help = "Imaging weights. vicddpm always fits with natural weights; there, this and the "
                 "taper shape the beam, the dirty image and the residual."},
        IMAGE},
    [VIC_P_ROBUST] = {
        {"robust", "Image", VIC_TYPE_NUMBER, .placeholder = "R", .default_value = "0.5",
         .help = "From -2, near uniform weighting, to 2, near natural.",
         .needs = "weighting", .needed_values = LIST("briggs")},
        IMAGE, FROM(-2, 2), .example = "0.5"},
    [VIC_P_UVTAPER] = {
        {"uvtaper", "Image", VIC_TYPE_NUMBER, .placeholder = "MAJOR[,MINOR[,PA]]", .unit = "lambda",
         .if_absent = "none",
         .help = "A Gaussian taper: full widths at half maximum on the sky if they are angles, half "
                 "widths in the uv plane if in lambda, klambda or Mlambda. PA is in degrees, from "
                 "north through east."},
        IMAGE, .most_values = 3, FROM(-INFINITY, INFINITY), .example = "5arcsec or 20klambda",
        .read = vic_read_taper},
    [VIC_P_ACCURACY] = {
        {"accuracy", "Image", VIC_TYPE_NUMBER, .placeholder = "ERROR", .default_value = "1e-4",
         .help = "The relative error allowed in gridding and degridding."},
        IMAGE, FROM(VIC_BEST_ACCURACY, VIC_WORST_ACCURACY), .example = "1e-5"},
    [VIC_P_NOISE] = {
        {"noise", "Image", VIC_TYPE_NUMBER, .placeholder = "FLUX", .unit = "Jy",
         .if_absent = "measured from the data",
         .help = "The noise per beam of the naturally weighted image."},
        IMAGE, ABOVE(0, INFINITY), .example = "20uJy"},

    [VIC_P_DECONVOLVER] = {
        {"deconvolver", "Deconvolution", VIC_TYPE_CHOICE,
         .choices = LIST([VIC_METHOD_VICDDPM] = "vicddpm", [VIC_METHOD_HOGBOM] = "hogbom",
                         [VIC_METHOD_CLARK] = "clark", [VIC_METHOD_MULTISCALE] = "multiscale"),
         .default_value = "vicddpm",
         .help = "vicddpm gives the posterior mean and its uncertainty; the others are CLEAN."},
        IMAGE, .deconvolves = true},
    [VIC_P_NITER] = {
        {"niter", "Deconvolution", VIC_TYPE_INTEGER, .placeholder = "N", .if_absent = "no limit",
         .help = "The most CLEAN components. 0 stops at the dirty image, with any deconvolver."},
        IMAGE, FROM(0, LARGEST_WHOLE), .example = "10000"},
    [VIC_P_MASK] = {
        {"mask", "Deconvolution", VIC_TYPE_PATH, .placeholder = "FILE",
         .if_absent = "the whole image",
         .help = "A FITS image, nonzero where there may be emission."},
        IMAGE, .deconvolves = true},
    [VIC_P_PHASECHECK] = {
        {"phasecheck", "Deconvolution", VIC_TYPE_SWITCH, .default_value = "true",
         .help = "Refuse to deconvolve data whose phases are clearly not calibrated."},
        IMAGE, .deconvolves = true},

    [VIC_P_NSAMPLES] = {
        {"nsamples", "VIC-DDPM", VIC_TYPE_INTEGER, .placeholder = "N", .default_value = "0",
         .help = "Posterior samples to draw into NAME.samples.fits. "
                 "A network of the paper recipe draws 5.", WITH_VICDDPM},
        IMAGE, .deconvolves = true, FROM(0, VIC_MAX_SAMPLES), .example = "16"},
    [VIC_P_STEPS] = {
        {"steps", "VIC-DDPM", VIC_TYPE_INTEGER, .placeholder = "N", .default_value = "12",
         .help = "Passes of the network towards the posterior mean. "
                 "A network of the paper recipe takes 1000 for each sample.", WITH_VICDDPM},
        IMAGE, .deconvolves = true, FROM(1, VIC_MAX_MEAN_STEPS), .example = "12"},
    [VIC_P_SKY] = {
        {"sky", "VIC-DDPM", VIC_TYPE_CHOICE,
         .choices = LIST([VIC_SKY_POSITIVE] = "positive", [VIC_SKY_SIGNED] = "signed",
                         [VIC_SKY_FILLED] = "filled"),
         .default_value = "positive",
         .help = "The prior: signed allows absorption, and filled a background level across the "
                 "whole image.", WITH_VICDDPM},
        IMAGE, .deconvolves = true},
    [VIC_P_NETWORK] = {
        {"network", "VIC-DDPM", VIC_TYPE_PATH, .placeholder = "FILE",
         .if_absent = "the built-in network", .help = "Trained weights, as a safetensors file.",
         WITH_VICDDPM},
        IMAGE, .deconvolves = true},

    [VIC_P_GAIN] = {
        {"gain", "CLEAN", VIC_TYPE_NUMBER, .placeholder = "FRACTION", .default_value = "0.1",
         .help = "The part of the peak that each component takes.", WITH_CLEAN},
        IMAGE, .deconvolves = true, ABOVE(0, 1), .example = "0.1"},
    [VIC_P_THRESHOLD] = {
        {"threshold", "CLEAN", VIC_TYPE_NUMBER, .placeholder = "FLUX", .unit = "Jy",
         .if_absent = "down to the noise",
         .help = "Stop when the peak residual inside the mask falls to this.", WITH_CLEAN},
        IMAGE, .deconvolves = true, FROM(0, INFINITY), .example = "5mJy"},
    [VIC_P_NSIGMA] = {
        {"nsigma", "CLEAN", VIC_TYPE_NUMBER, .placeholder = "N", .if_absent = "down to the noise",
         .help = "Stop at this many times the residual's robust rms, or at the threshold if that "
                 "is higher.", WITH_CLEAN},
        IMAGE, .deconvolves = true, FROM(0, INFINITY), .example = "3"},
    [VIC_P_CYCLEFACTOR] = {
        {"cyclefactor", "CLEAN", VIC_TYPE_NUMBER, .placeholder = "FACTOR", .default_value = "1",
         .help = "A larger factor ends each minor cycle sooner.", WITH_CLEAN},
        IMAGE, .deconvolves = true, ABOVE(0, INFINITY), .example = "1.5"},
    [VIC_P_SCALES] = {
        {"scales", "CLEAN", VIC_TYPE_NUMBER, .placeholder = "PIXELS,...",
         .if_absent = "from the beam and the image",
         .help = "Sizes of the components; 0 is a point.",
         .needs = "deconvolver", .needed_values = LIST("multiscale")},
        IMAGE, .deconvolves = true, .most_values = VIC_MAX_SCALES, FROM(0, VIC_MAX_IMAGE_SIDE),
        .example = "0,5,15"},

    [VIC_P_OUTPUT] = {
        {"output", "Output", VIC_TYPE_PATH, .positional = true, .placeholder = "OUTPUT",
         .help = "NAME.ms for a Measurement Set, or NAME.uvfits."},
        SIMULATE, .unrecorded = true},
    [VIC_P_OVERWRITE] = {
        {"overwrite", "Output", VIC_TYPE_SWITCH, .default_value = "false",
         .help = "Replace a data set of that name."},
        SIMULATE, .unrecorded = true},

    [VIC_P_TRUE_SKY] = {
        {"sky", "Sky", VIC_TYPE_PATH, .placeholder = "NAME|FILE", .if_absent = "suits the array",
         .help = "A FITS image, or one of " VIC_SKY_NAMES "."},
        SIMULATE},
    [VIC_P_PLANE] = {
        {"plane", "Sky", VIC_TYPE_INTEGER, .placeholder = "N", .if_absent = "the first",
         .help = "The plane of a FITS cube to observe, counted from 0."},
        SIMULATE, FROM(0, LARGEST_WHOLE), .example = "0"},
    [VIC_P_SKY_IMSIZE] = {
        {"imsize", "Sky", VIC_TYPE_INTEGER, .placeholder = "NX[,NY]",
         .help = "Width and height of a built-in sky, in pixels."},
        SIMULATE, .most_values = 2, .even = true, FROM(VIC_MIN_IMAGE_SIDE, VIC_MAX_IMAGE_SIDE),
        .example = "256"},
    [VIC_P_SKY_CELL] = {
        {"cell", "Sky", VIC_TYPE_NUMBER, .placeholder = "ANGLE[,ANGLE]", .unit = "arcsec",
         .if_absent = "the FITS image's own, or to suit the resolution",
         .help = "Width and height of a pixel of the sky."},
        SIMULATE, .most_values = 2, ABOVE(0, INFINITY), .example = "0.5arcsec"},
    [VIC_P_FLUX] = {
        {"flux", "Sky", VIC_TYPE_NUMBER, .placeholder = "FLUX", .unit = "Jy",
         .if_absent = "a FITS image keeps its own", .help = "Scale the sky to this total."},
        SIMULATE, ABOVE(0, INFINITY), .example = "0.6Jy"},
    [VIC_P_RA] = {
        {"ra", "Sky", VIC_TYPE_NUMBER, .placeholder = "ANGLE", .unit = "deg",
         .if_absent = "the FITS image's own, or to suit the array",
         .help = "J2000 right ascension of the centre, as an angle, 12h30m49.4s or 12:30:49.4."},
        SIMULATE, FROM(-2 * M_PI, 2 * M_PI), .example = "12h30m49.4s or 187.7deg",
        .read = vic_read_right_ascension},
    [VIC_P_DEC] = {
        {"dec", "Sky", VIC_TYPE_NUMBER, .placeholder = "ANGLE", .unit = "deg",
         .if_absent = "the FITS image's own, or to suit the array",
         .help = "J2000 declination of the centre, as an angle, -28d20m06s or -28:20:06."},
        SIMULATE, FROM(-M_PI / 2, M_PI / 2), .example = "-28d20m06s or -28.3deg",
        .read = vic_read_declination},

    [VIC_P_ARRAY] = {
        {"array", "Observation", VIC_TYPE_PATH, .placeholder = "NAME|FILE",
         .default_value = "eht2017", .help = "A table of stations, or one of " VIC_ARRAY_NAMES "."},
        SIMULATE},
    [VIC_P_FREQUENCY] = {
        {"frequency", "Observation", VIC_TYPE_NUMBER, .placeholder = "FREQUENCY", .unit = "Hz",
         .help = "The centre of the band."},
        SIMULATE, FROM(1e6, INFINITY), .example = "1.4GHz"},
    [VIC_P_BANDWIDTH] = {
        {"bandwidth", "Observation", VIC_TYPE_NUMBER, .placeholder = "FREQUENCY", .unit = "Hz",
         .help = "The width of all the channels together."},
        SIMULATE, ABOVE(0, INFINITY), .example = "128MHz"},
    [VIC_P_CHANNELS] = {
        {"channels", "Observation", VIC_TYPE_INTEGER, .placeholder = "N",
         .help = "Channels across the band."},
        SIMULATE, FROM(1, 1 << 20), .example = "16"},
    [VIC_P_START] = {
        {"start", "Observation", VIC_TYPE_NUMBER, .placeholder = "DATE",
         .if_absent = "centred on a transit",
         .help = "UTC of the start, as 2017-04-11T00:30:00 or as an MJD."},
        SIMULATE, FROM(-INFINITY, INFINITY), .example = "2017-04-11T00:30:00 or 57854.02",
        .read = vic_read_date},
    [VIC_P_DURATION] = {
        {"duration", "Observation", VIC_TYPE_NUMBER, .placeholder = "TIME", .unit = "s",
         .help = "The length of the observation, in s, min, h or d."},
        SIMULATE, ABOVE(0, INFINITY), .example = "4h"},
    [VIC_P_INTEGRATION] = {
        {"integration", "Observation", VIC_TYPE_NUMBER, .placeholder = "TIME", .unit = "s",
         .help = "The time between samples."},
        SIMULATE, ABOVE(0, INFINITY), .example = "60s"},
    [VIC_P_ELEVATION] = {
        {"elevation", "Observation", VIC_TYPE_NUMBER, .placeholder = "LOW[,HIGH]", .unit = "deg",
         .help = "The limits within which a station observes."},
        SIMULATE, .most_values = 2, FROM(-M_PI / 2, M_PI / 2), .example = "10,85"},

    [VIC_P_ADDED_NOISE] = {
        {"noise", "Errors", VIC_TYPE_NUMBER, .placeholder = "FLUX", .unit = "Jy",
         .if_absent = "from the stations' SEFDs",
         .help = "The noise per beam that the naturally weighted image is to have; 0 for none."},
        SIMULATE, FROM(0, INFINITY), .example = "50uJy"},
    [VIC_P_SEFD] = {
        {"sefd", "Errors", VIC_TYPE_NUMBER, .placeholder = "FLUX", .unit = "Jy",
         .if_absent = "each station's own",
         .help = "One system equivalent flux density for every station, in place of --noise."},
        SIMULATE, ABOVE(0, INFINITY), .example = "400Jy"},
    [VIC_P_GAIN_AMPLITUDE] = {
        {"gain-amplitude", "Errors", VIC_TYPE_NUMBER, .placeholder = "FRACTION",
         .default_value = "0", .help = "The rms error of a station's log amplitude: 0.1 is 10%."},
        SIMULATE, FROM(0, 1), .example = "0.1"},
    [VIC_P_GAIN_PHASE] = {
        {"gain-phase", "Errors", VIC_TYPE_NUMBER, .placeholder = "ANGLE", .unit = "deg",
         .default_value = "0",
         .help = "The rms error of a station's phase; 180 degrees scrambles it."},
        SIMULATE, FROM(0, INFINITY), .example = "10deg"},
    [VIC_P_GAIN_TIME] = {
        {"gain-time", "Errors", VIC_TYPE_NUMBER, .placeholder = "TIME", .unit = "s",
         .help = "The coherence time of the gain errors; 0 draws them anew for each sample."},
        SIMULATE, FROM(0, INFINITY), .example = "10min"},

    [VIC_P_SEED] = {
        {"seed", "General", VIC_TYPE_INTEGER, .placeholder = "N", .default_value = "0",
         .help = "Seeds samples, simulations and training. Nothing else is random."},
        IMAGE | SIMULATE | TRAIN, FROM(0, LARGEST_WHOLE), .example = "1"},
    [VIC_P_THREADS] = {
        {"threads", "General", VIC_TYPE_INTEGER, .placeholder = "N",
         .if_absent = "OMP_NUM_THREADS, or else every core",
         .help = "Threads to use. The results do not depend on it."},
        IMAGE | INFO | SIMULATE | TRAIN, .unrecorded = true, FROM(1, 1024), .example = "8"},
    [VIC_P_DEVICE] = {
        {"device", "General", VIC_TYPE_CHOICE,
         .choices = LIST([VIC_DEVICE_CHOICE_AUTO] = "auto", [VIC_DEVICE_CHOICE_CPU] = "cpu",
                         [VIC_DEVICE_CHOICE_GPU] = "gpu"),
         .default_value = "auto",
         .help = "Where to grid and to run the network. auto takes the GPU if it works, and if the "
                 "job is large enough to repay its start."},
        IMAGE | TRAIN, .unrecorded = true},
    [VIC_P_QUIET] = {
        {"quiet", "General", VIC_TYPE_SWITCH, .default_value = "false",
         .help = "Print nothing but errors."},
        IMAGE | SIMULATE | TRAIN, .unrecorded = true},
};
/* clang-format on */
