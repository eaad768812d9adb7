/* Preloaded, this makes a local file system act as NFS does in two ways; see flock(2) and close(2). */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A lock on the file is a lock on all its bytes. */
int flock(int descriptor, int operation) {
    struct flock all = {.l_type = operation & LOCK_EX ? F_WRLCK : operation & LOCK_SH ? F_RDLCK : F_UNLCK};
    return fcntl(descriptor, operation & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &all);
}

/* While OVER_QUOTA is set, closing a file that is open for writing tells that its bytes were not stored. */
int close(int descriptor) {
    struct stat status;
    int is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    int was_written = is_file && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
    int result = syscall(SYS_close, descriptor);
    if (was_written && getenv("OVER_QUOTA")) {
        errno = EDQUOT;
        return -1;
    }
    return result;
}
