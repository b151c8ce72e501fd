#include "ms_io/bridge.h"

#include <cstdio>
#include <cstring>
#include <filesystem>

#include <casacore/casa/OS/Path.h>

namespace vic::ms {

std::string literal_path(const char *path) {
    std::string absolute = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    if (casacore::Path(absolute).expandedName() != casacore::String(absolute))
        throw Refusal("has a '$' in its path, which casacore takes for an environment variable");
    return absolute;
}

vic_status explain_exception(const char *path, vic_status failure, vic_error *error) noexcept {
    const char *what = "unknown error";
    try {
        throw;
    } catch (const Refusal &refusal) {
        return VIC_FAIL(error, failure, "%s %s", path, refusal.what());
    } catch (const std::bad_alloc &) {
        return failure == VIC_BAD_INPUT
                   ? VIC_FAIL(error, VIC_TOO_LARGE,
                              "out of memory reading %s, which may be damaged", path)
                   : VIC_OUT_OF_MEMORY(error);
    } catch (const std::filesystem::filesystem_error &exception) {
        return VIC_FAIL(error, failure, "cannot open %s: %s", path,
                        strerror(exception.code().value()));
    } catch (const std::exception &exception) {
        what = exception.what(); /* lives on, since the caller is still handling it */
    } catch (...) {
    }
    /* casacore looks for a library named after a storage manager that it does not know. */
    char manager[64];
    if (sscanf(what, "Shared library %63s", manager) == 1)
        return VIC_FAIL(error, failure, "%s needs the storage manager %s, which is not installed",
                        path, manager);
    /* After a short write, the reason that casacore gives is a stale one. */
    if (failure == VIC_CANNOT_WRITE && strstr(what, "write error"))
        return VIC_FAIL(error, failure, "cannot write %s: is the disk or a quota full? (%s)", path,
                        what);
    if (failure == VIC_CANNOT_WRITE)
        return VIC_FAIL(error, failure, "cannot write %s: %s", path, what);
    return VIC_FAIL(error, failure, "%s is truncated or damaged (%s)", path, what);
}

} // namespace vic::ms
