#include "base/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "config.h"

/* From the folder of the program or library: in a bundle, the build tree and an installation. */
static const char *const module_folders[] = {".", ".libs", PACKAGE, VIC_MODULES_FROM_PROGRAM};

/* The absolute folder of the file that holds this code. */
static bool find_own_folder(char folder[PATH_MAX]) {
    Dl_info info;
    struct link_map *file;
    if (!dladdr1(module_folders, &info, (void **)&file, RTLD_DL_LINKMAP))
        return false;
    if (*file->l_name)
        return dlinfo(file, RTLD_DI_ORIGIN, folder) == 0;
    return realpath("/proc/self/exe", folder) && dirname(folder);
}

bool vic_find_module(const char *file, char path[PATH_MAX]) {
    char folder[PATH_MAX];
    if (!find_own_folder(folder))
        return false;
    for (size_t k = 0; k < VIC_COUNT(module_folders); k++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", folder, module_folders[k], file) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    return false;
}
