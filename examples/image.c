/* Images a Measurement Set or UVFITS file, and finds the brightest pixel.

       cc image.c $(pkg-config --cflags --libs viclean) -o image
       ./image data.ms [NAME VALUE]...        such as: imsize 512 deconvolver multiscale */
#include <stdio.h>

#include <viclean.h>

static void show_note(void *stream, const char *text) {
    fprintf(stream, "note: %s\n", text);
}

static void print_peak(vic_image_view image) {
    int peak = 0;
    for (int i = 1; i < image.nx * image.ny; i++)
        if (image.pixels[i] > image.pixels[peak])
            peak = i;
    printf("peak %g %s at x %d y %d\n", image.pixels[peak], image.unit, peak % image.nx,
           peak / image.nx);
}

int main(int argc, char **argv) {
    if (argc % 2 != 0) {
        fprintf(stderr, "usage: %s FILE [NAME VALUE]...\n", argv[0]);
        return 2;
    }
    vic_job *job;
    vic_error error;
    vic_status status = vic_job_create("image", &job, &error);
    if (status == VIC_OK)
        status = vic_job_set(job, "vis", argv[1], &error);
    for (int i = 2; i < argc && status == VIC_OK; i += 2)
        status = vic_job_set(job, argv[i], argv[i + 1], &error);
    if (status == VIC_OK) {
        vic_job_observe(job, (vic_observer){.note = show_note, .context = stdout});
        status = vic_job_run(job, &error);
    }

    if (status == VIC_OK) {
        vic_image_view image = vic_job_image(job, "image");
        print_peak(image.pixels ? image : vic_job_image(job, "dirty"));
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    vic_job_free(job);
    return status != VIC_OK;
}
