package files

import "golang.org/x/sys/unix"

// pinFlags open an entry itself, whatever it is, with no effect on it.
const pinFlags = unix.O_PATH | unix.O_NOFOLLOW
