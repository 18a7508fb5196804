# shellcheck shell=bash
# What veingate adds to the system outside its own folders.

PACKAGES=(
    python3-venv python3-pip python3-numpy python3-lgpio python3-picamera2
    python3-click python3-cryptography python3-rich python3-sklearn
)
declare -A SYSTEM_FILES=(
    [veingate.service]=/etc/systemd/system/veingate.service
    [veingate.rules]=/etc/udev/rules.d/80-veingate.rules
    [watchdog.conf]=/etc/systemd/system.conf.d/90-veingate-watchdog.conf
)
BOOT_CONFIG=/boot/firmware/config.txt
KERNEL_OPTIONS=/boot/firmware/cmdline.txt
BLOCK_START='# veingate: "veingate-setup boot" rewrites these lines'
BLOCK_END='# veingate: end'

# In an image that is being prepared, nothing is running yet.
is_booted() { [[ -d /run/systemd/system ]]; }
service_manager() { ! is_booted || systemctl "$@"; }

install_packages() {
    local installed
    installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "${PACKAGES[@]}" 2>&1) || :
    [[ $(grep -cx installed <<<"$installed") != "${#PACKAGES[@]}" ]] || return 0
    say "Installing system packages."
    if ! { apt-get update -qq && apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${PACKAGES[@]}"; }; then
        fail "apt could not install the packages. Check the network and the clock."
    fi
}

install_system_files() {
    local name
    for name in "${!SYSTEM_FILES[@]}"; do
        install -D -m 644 "$1/systemd/$name" "${SYSTEM_FILES[$name]}" || return
    done
    ln -sfn "$PREFIX/current/bin/veingate" /usr/local/bin/veingate
    ln -sfn "$PREFIX/current/install/veingate-setup" /usr/local/sbin/veingate-setup
    systemctl --quiet enable veingate.service && service_manager daemon-reload || return
    reload_udev --subsystem-match gpio --subsystem-match dma_heap
}

reload_udev() {
    is_booted || return 0
    udevadm control --reload && udevadm trigger --settle "$@"
}

remove_system_files() {
    if [[ -e ${SYSTEM_FILES[veingate.service]} ]]; then
        service_manager stop veingate.service
        systemctl --quiet disable veingate.service
    fi
    rm -f "${SYSTEM_FILES[@]}" /usr/local/bin/veingate /usr/local/sbin/veingate-setup
    service_manager daemon-reload
}

remove_accounts() {
    local group
    ! getent passwd veingate >/dev/null || userdel veingate
    for group in veingate veingate-admin veingate-enroller veingate-viewer; do
        ! getent group "$group" >/dev/null || groupdel "$group"
    done
}

write_boot_lines() {
    local release=$1 clock=$2 lines
    [[ -f $BOOT_CONFIG ]] || fail "$BOOT_CONFIG is missing: this is not Raspberry Pi OS."
    lines=$("$release/bin/python" -m veingate.doctor.installer boot-lines)
    if [[ -z $clock ]] && grep -qF "$BLOCK_START" "$BOOT_CONFIG"; then
        grep -q '^dtparam=rtc=off' "$BOOT_CONFIG" || clock=builtin
    fi
    if [[ $clock != builtin ]]; then
        # The kernel keeps time by rtc0, which on a Pi 5 would be its own clock, with no battery.
        lines+=$'\ndtparam=i2c_arm=on\n[pi5]\ndtparam=rtc=off\n[all]\ndtoverlay=i2c-rtc,ds3231'
    fi
    [[ $lines != *enable_uart* ]] || remove_serial_console
    replace_boot_block "$BLOCK_START" '[all]' "$lines" "$BLOCK_END"
}

# Once the header's serial port is on, a console there would put a login prompt on the panel's bus.
remove_serial_console() {
    local console='console=(serial0|ttyS0|ttyAMA0)(,[^[:space:]]*)?( +|\r?$)'
    grep -qE 'console=(serial0|ttyS0|ttyAMA0)\b' "$KERNEL_OPTIONS" || return 0
    sed -E "s/\b$console//g" "$KERNEL_OPTIONS" >"$KERNEL_OPTIONS.new"
    sync "$KERNEL_OPTIONS.new"
    mv "$KERNEL_OPTIONS.new" "$KERNEL_OPTIONS"
    REBOOT=yes
    say "Took the serial console out of $KERNEL_OPTIONS, since OSDP needs that port."
}

remove_boot_lines() { [[ ! -f $BOOT_CONFIG ]] || replace_boot_block; }

replace_boot_block() {
    if grep -qF "$BLOCK_START" "$BOOT_CONFIG" && ! grep -qF "$BLOCK_END" "$BOOT_CONFIG"; then
        fail "$BOOT_CONFIG has lost the line '$BLOCK_END'. Put it back after veingate's lines."
    fi
    BLOCK=$(printf '%s\n' "$@") awk -v start="$BLOCK_START" -v end="$BLOCK_END" '
        function place() { if (!placed++ && ENVIRON["BLOCK"]) print ENVIRON["BLOCK"] }
        index($0, start) == 1 { place(); inside = 1 }
        !inside { print }
        index($0, end) == 1 { inside = 0 }
        END { place() }' "$BOOT_CONFIG" >"$BOOT_CONFIG.new"
    if cmp -s "$BOOT_CONFIG" "$BOOT_CONFIG.new"; then
        rm "$BOOT_CONFIG.new"
        return
    fi
    sync "$BOOT_CONFIG.new"
    mv "$BOOT_CONFIG.new" "$BOOT_CONFIG"
    # shellcheck disable=SC2034
    REBOOT=yes
    say "Changed $BOOT_CONFIG, which takes effect at the next boot."
}
