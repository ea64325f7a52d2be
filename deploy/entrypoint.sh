#!/bin/sh
# A SQLite file in the container's own file system would be deleted with the container. Unless the working
# directory is a mount point it is made read-only, so that a start on SQLite fails before it accepts a payment.
if ! mountpoint -q .; then
  # chmod fails under --read-only or another --user, where the directory is not writable either.
  chmod a-w . 2>/dev/null
  echo "$PWD is not a mounted volume, so it is read-only. SQLite needs one: --volume paidonce:$PWD" >&2
fi
exec paidonce "$@"
