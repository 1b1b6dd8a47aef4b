#!/bin/sh
# Keeps the five newest backups in a directory.
cd $1
ls -t | tail -n +5 | xargs rm
