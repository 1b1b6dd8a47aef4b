package files

import "golang.org/x/sys/unix"

// pinFlags open only a folder: macOS cannot open just anything with no effect on it.
const pinFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW
