#ifndef VIC_MS_IO_ROOM_H
#define VIC_MS_IO_ROOM_H

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <unistd.h>

namespace vic::ms {

/* casacore ends the program if the disk fills while it writes a table's small files. This holds
   room for them, and for `bytes` more, in a nameless file in `folder`, to be given up just before.
 */
class Room {
  public:
    Room(const std::string &folder, size_t bytes) {
        const size_t small_files = 1 << 17;
        std::string path = folder + "/.viclean-XXXXXX";
        file = mkostemp(path.data(), O_CLOEXEC);
        if (file < 0)
            throw std::runtime_error(strerror(errno));
        unlink(path.c_str());
        if (int cause = posix_fallocate(file, 0, off_t(small_files + bytes))) {
            close(file);
            throw std::runtime_error(strerror(cause));
        }
    }
    Room(const Room &) = delete;
    Room &operator=(const Room &) = delete;

    ~Room() {
        close(file);
    }

  private:
    int file;
};

} // namespace vic::ms

#endif
