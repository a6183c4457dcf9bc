# Sourced by ./run and ./check: makes .venv and installs Qt's system libraries. Prints only to stderr.

prepare_environment() { # $1 is what pip installs besides requirements.txt, if anything
    local stamp="$root/.venv/installed${1:+-dev}"
    if cat "$root/requirements.txt" "$root/pyproject.toml" | cmp -s - "$stamp"; then
        return
    fi
    if [ ! -x "$root/.venv/bin/pip" ]; then
        local python="${PYTHON:-python3}"
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11, 4))'; then
            echo "Foolprint needs Python 3.11.4 or newer. Point PYTHON at one."
            exit 1
        fi
        "$python" -m venv "$root/.venv"
    fi
    echo "Installing Foolprint's libraries into .venv. The first time takes a few minutes."
    (cd "$root" && .venv/bin/python -m pip install --quiet --requirement requirements.txt ${1:+--editable "$1"})
    cat "$root/requirements.txt" "$root/pyproject.toml" >"$stamp"
} >&2

# Without these Qt aborts, with a message that names none of them. Fails if they cannot be installed.
prepare_qt() {
    [ "$(uname)" = Linux ] || return 0
    local known library debian fedora apt=() dnf=()
    known="$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p 2>/dev/null)" || return 0
    while read -r library debian fedora; do
        if [[ "$known" != *"$library"* ]]; then
            apt+=("$debian")
            dnf+=("$fedora")
        fi
    done <<'LIBRARIES'
libEGL.so.1 libegl1 libglvnd-egl
libGL.so.1 libgl1 libglvnd-glx
libglib-2.0.so.0 libglib2.0-0 glib2
libdbus-1.so.3 libdbus-1-3 dbus-libs
libfontconfig.so.1 libfontconfig1 fontconfig
libxkbcommon-x11.so.0 libxkbcommon-x11-0 libxkbcommon-x11
libxcb-cursor.so.0 libxcb-cursor0 xcb-util-cursor
libxcb-icccm.so.4 libxcb-icccm4 xcb-util-wm
libxcb-image.so.0 libxcb-image0 xcb-util-image
libxcb-keysyms.so.1 libxcb-keysyms1 xcb-util-keysyms
libxcb-render-util.so.0 libxcb-render-util0 xcb-util-renderutil
libxcb-shape.so.0 libxcb-shape0 libxcb
LIBRARIES
    [ "${#apt[@]}" -gt 0 ] || return 0

    local install sudo=""
    if command -v apt-get >/dev/null; then
        install="apt-get update && apt-get install -y ${apt[*]}"
    elif command -v dnf >/dev/null; then
        install="dnf install -y ${dnf[*]}"
    else
        echo "Qt needs your system's equivalents of these Debian packages: ${apt[*]}"
        return 1
    fi
    [ "$(id -u)" = 0 ] || sudo="sudo -n" # never prompts
    if ! $sudo true 2>/dev/null || ! $sudo sh -c "$install" </dev/null; then
        echo "Qt needs some system libraries. Install them with:"
        echo "  sudo sh -c '$install'"
        return 1
    fi
} >&2
