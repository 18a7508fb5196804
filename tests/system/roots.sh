# shellcheck shell=bash
# Builds the Trixie systems that the checks run in. Emulation is slow, so this is done natively.

DOUBLES=("$CHECKOUT"/tests/{system/doubles/lgpio,hardware/doubles/picamera2}.py)

need() {
    dpkg-query --status "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

# Has a function fill $CACHE/NAME, unless nothing that it depends on has changed since it did.
cached() {
    local folder=$CACHE/$1 recipe
    recipe=$({ declare -f "$2" && requirements && grep python3- "$CHECKOUT/install/system.sh"; } |
        sha256sum)
    [[ -e $folder.recipe && $(<"$folder.recipe") == "$recipe" ]] && return
    rm -rf --one-file-system "$folder" "$folder.recipe"
    "$2" "$folder"
    echo "$recipe" >"$folder.recipe"
}

requirements() {
    "$PYTHON" - "$CHECKOUT/pyproject.toml" <<'END'
import sys, tomllib
project = tomllib.load(open(sys.argv[1], "rb"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name in ("mqtt", "osdp")]
print(*sum(extras, project["dependencies"]), sep="\n")
END
}

# pip, choosing wheels for Trixie's Python and glibc on the given processor.
pip_for() {
    local processor=$1 platforms
    shift
    platforms=(--platform={manylinux2014,manylinux_2_{17..41}}"_$processor")
    "$PYTHON" -m pip --quiet "$@" --only-binary :all: --python-version 3.13 "${platforms[@]}"
}

fetch_real_drivers() {
    "$PYTHON" -m pip --quiet install --no-deps --target "$1" --python-version 3.11 \
        --only-binary :all: picamera2 lgpio
}

build_arm_root() {
    mmdebstrap --quiet --variant=extract --arch=arm64 \
        --include=python3,python3-numpy,python3-sklearn,libstdc++6,tzdata trixie "$1"
    ln -s usr/lib "$1/lib"
    pip_for aarch64 install --target "$1/wheels" -r <(requirements) pytest hypothesis
}

inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork sh -c '
        mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && mount -t tmpfs run "$0/run" &&
        exec chroot "$0" env -i LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"' "$@"
}

# Raspberry Pi's archive has these two packages. Here they hold the stand-ins.
package_doubles() {
    local root=$1 double name
    for double in "${DOUBLES[@]}"; do
        name=$(basename "$double" .py)
        install -D -m 644 "$double" "$WORK/$name/usr/lib/python3/dist-packages/$name.py"
        mkdir -p "$WORK/$name/DEBIAN"
        printf '%s\n' "Package: python3-$name" 'Version: 0' 'Architecture: all' 'Maintainer: none' \
            'Description: a stand-in' >"$WORK/$name/DEBIAN/control"
        dpkg-deb --build "$WORK/$name" "$root/tmp/$name.deb" >/dev/null
        inside "$root" dpkg --install "/tmp/$name.deb" >/dev/null
    done
}

build_vm_root() {
    local root=$1
    mmdebstrap --quiet --variant=apt --include=linux-image-amd64,tiny-initramfs,systemd-sysv \
        --include=udev,dbus,kmod,passwd,qemu-guest-agent,v4l-utils,tzdata trixie "$root"
    inside "$root" mktirfs -o /boot/initrd -m no -M no \
        --include-modules=virtio_blk,crc32c_generic,ext4 "$(ls "$root/usr/lib/modules")"
    package_doubles "$root"
    inside "$root" bash -c "say() { :; }; fail() { exit 1; }
        $(<"$CHECKOUT/install/system.sh")
        DEBIAN_FRONTEND=noninteractive install_packages >/dev/null && apt-get clean"
    pip_for x86_64 download --dest "$root/srv/wheels" -r <(requirements) hatchling
}

build_disk() {
    local root=$WORK/root
    need mmdebstrap qemu-system-x86 e2fsprogs
    cached vm-root build_vm_root
    cp -a "$CACHE/vm-root" "$root"
    cp -r "$HERE/guest/." "$root"
    package_doubles "$root"
    mkdir "$root/srv/veingate"
    tar -C "$CHECKOUT" --exclude __pycache__ -c pyproject.toml README.md device install systemd |
        tar -C "$root/srv/veingate" -x
    inside "$root" /srv/veingate/install/veingate-setup install
    cp -L "$root/vmlinuz" "$root/boot/initrd" "$WORK"
    mkfs.ext4 -q -d "$root" "$WORK/disk" 5G
    rm -rf --one-file-system "$root"
}
