#!/usr/bin/env bash
# On a Mac, a double click on this file opens the app.
exec "$(dirname "$0")/run" socialcore app
