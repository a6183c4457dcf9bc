# Sourced by ./run and ./check: makes .venv and installs system packages. Prints only to stderr.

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
    (cd "$root" && .venv/bin/python -m pip install --quiet --requirement requirements.txt ${1:+--no-compile --editable "$1"})
    cat "$root/requirements.txt" "$root/pyproject.toml" >"$stamp"
} >&2

# Tried once, so that a bad network cannot delay every start. The app asks again when it needs them.
prepare_weights() {
    [ ! -e "$root/.venv/fetched" ] || return 0
    echo "Fetching the default classifier."
    "$root/.venv/bin/python" "$root/main.py" fetch --default || true
    touch "$root/.venv/fetched"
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

    local sudo=""
    [ "$(id -u)" = 0 ] || sudo="sudo -n" # never prompts
    install_packages "Qt needs some system libraries." "${apt[*]}" "${dnf[*]}" "$sudo"
} >&2

# For the printing tests, which start a server of their own and skip without these. Never fails.
prepare_cups() {
    [ "$(uname)" = Linux ] || return 0
    local PATH="$PATH:/sbin:/usr/sbin" installed="" running=""
    command -v cupsd >/dev/null && installed=yes
    if [ -n "$installed" ] && compgen -G "/usr/lib*/cups/backend/cups-pdf" >/dev/null; then
        return 0
    fi
    service cups status >/dev/null 2>&1 && running=yes
    # The recommended packages include daemons that announce printers on the network.
    install_packages "The printing tests need CUPS." "cups printer-driver-cups-pdf" "cups cups-pdf" "" \
        --no-install-recommends || true

    # Debian starts the system's server on installing either package, and at every boot after.
    [ "$(id -u)" = 0 ] || return 0
    [ -n "$installed" ] || systemctl disable --now cups.path cups.socket cups.service >/dev/null 2>&1 || true
    [ -n "$running" ] || service cups stop >/dev/null 2>&1 || true
} >&2

# Arguments: why, Debian's packages, Fedora's, a sudo command or "", and options for apt-get.
# If it cannot install them it says how to, and fails.
install_packages() {
    local why="$1" debian="$2" fedora="$3" sudo="$4" options="${5:-}" install
    if command -v apt-get >/dev/null; then
        install="apt-get update && apt-get install -y ${options:+$options }$debian"
    elif command -v dnf >/dev/null; then
        install="dnf install -y $fedora"
    else
        echo "$why Install your system's equivalents of these Debian packages: $debian"
        return 1
    fi
    if [ "$($sudo id -u 2>/dev/null)" != 0 ] ||
        ! $sudo env DEBIAN_FRONTEND=noninteractive sh -c "$install" </dev/null; then
        echo "$why To install what is missing:"
        echo "  sudo sh -c '$install'"
        return 1
    fi
}
