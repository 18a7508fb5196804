/* Made-up kernel devices: GPIO chips and a UVC camera, answered at the level of ioctl().
 *
 * A process under test preloads this library, so that the real lgpio, gpiozero and OpenCV run above
 * it. The bench loads it too, and both map the file named by DEVICE_BENCH. kernel.py mirrors the
 * layout of that file.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/gpio.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { EDGES = 1 << 18, PINS = 58, MODES = 4, CONTROLS = 16, BUFFERS = 8, BUFFER_BYTES = 1 << 20 };
enum { DESCRIPTORS = 4096 };

struct edge { double time; int pin, level; };
struct mode { int fourcc, width, height, rate, padding; };
struct control { int id, least, most, usual, value, is_stuck; };
struct filled { double stamp; int buffer, bytes; };

struct board {
    atomic_int edge_count;
    int levels[PINS], grounded[PINS], drivers[PINS];
    struct edge edges[EDGES];
    int is_plugged_in, is_streaming, mode_count, mode;
    struct mode modes[MODES];
    struct control controls[CONTROLS];
    /* A buffer is queued by the program, filled by the camera, then taken by the program. */
    atomic_int queued_count, filled_count, taken_count;
    int queued[BUFFERS];
    struct filled filled[BUFFERS];
};

static struct board *board;
static int pin_of_descriptor[DESCRIPTORS];
static unsigned long flags_of_pin[PINS];

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv("DEVICE_BENCH");
    if (!path) return;
    int file = open(path, O_RDWR | O_CLOEXEC);
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

static int fail(int number) {
    errno = number;
    return -1;
}

/* GPIO. A chip is a plain file that holds its label. As on a Pi, an output keeps its level when
 * its process dies. */

static void drive(int pin, int level) {
    if (board->levels[pin] == level) return;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    static _Thread_local int thread;
    if (!thread) thread = syscall(SYS_gettid);
    board->drivers[pin] = thread;
    board->levels[pin] = level;
    struct edge *edge = &board->edges[(unsigned)board->edge_count++ % EDGES];
    edge->pin = pin;
    edge->level = level;
    atomic_thread_fence(memory_order_release);
    edge->time = now.tv_sec + now.tv_nsec / 1e9;
}

/* A line is held by a lock on one byte of its chip's file, which ends with the descriptor. */
static int claim_line(int chip, struct gpio_v2_line_request *request) {
    int pin = request->offsets[0];
    if (request->num_lines != 1 || pin >= PINS) return fail(EINVAL);
    char path[40];
    snprintf(path, sizeof path, "/proc/self/fd/%d", chip);
    int line = open(path, O_RDWR | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK, .l_start = pin, .l_len = 1};
    if (fcntl(line, F_OFD_SETLK, &lock)) {
        close(line);
        return fail(EBUSY);
    }
    request->fd = line;
    pin_of_descriptor[line] = pin;
    flags_of_pin[pin] = request->config.flags;
    int is_output = request->config.flags & GPIO_V2_LINE_FLAG_OUTPUT;
    drive(pin, is_output && request->config.num_attrs && request->config.attrs[0].attr.values & 1);
    return 0;
}

static int read_line(int pin) {
    if (flags_of_pin[pin] & GPIO_V2_LINE_FLAG_OUTPUT) return board->levels[pin];
    return !board->grounded[pin] && flags_of_pin[pin] & GPIO_V2_LINE_FLAG_BIAS_PULL_UP;
}

static int answer_gpio(int descriptor, unsigned request, void *argument) {
    struct gpiochip_info *chip = argument;
    struct gpio_v2_line_info *line = argument;
    struct gpio_v2_line_values *values = argument;
    switch (request) {
    case GPIO_GET_CHIPINFO_IOCTL:
        *chip = (struct gpiochip_info){.name = "gpiochip", .lines = PINS};
        return pread(descriptor, chip->label, sizeof chip->label - 1, 0) < 0 ? -1 : 0;
    case GPIO_V2_GET_LINEINFO_IOCTL:
        line->flags = flags_of_pin[line->offset];
        return 0;
    case GPIO_V2_GET_LINE_IOCTL:
        return claim_line(descriptor, argument);
    case GPIO_V2_LINE_SET_VALUES_IOCTL:
        drive(pin_of_descriptor[descriptor], values->bits & 1);
        return 0;
    case GPIO_V2_LINE_GET_VALUES_IOCTL:
        values->bits = read_line(pin_of_descriptor[descriptor]);
        return 0;
    }
    return fail(EINVAL);
}

/* The camera. Its device is a plain file too, which holds the buffers. */

static struct control *find_control(int id) {
    for (int n = 0; n < CONTROLS; n++)
        if (id && board->controls[n].id == id) return &board->controls[n];
    return NULL;
}

/* As uvcvideo does, it clamps a value, and refuses an exposure while that is automatic. */
static int set_control(struct v4l2_control *wanted) {
    struct control *control = find_control(wanted->id);
    struct control *automatic = find_control(V4L2_CID_EXPOSURE_AUTO);
    if (!control) return fail(EINVAL);
    if (wanted->id == V4L2_CID_EXPOSURE_ABSOLUTE && automatic
        && automatic->value != V4L2_EXPOSURE_MANUAL)
        return fail(EACCES);
    if (wanted->value < control->least) wanted->value = control->least;
    if (wanted->value > control->most) wanted->value = control->most;
    if (!control->is_stuck) control->value = wanted->value;
    return 0;
}

/* As uvcvideo does, it answers a request for a format that it lacks with its first one. */
static int nearest_mode(struct v4l2_pix_format *wanted) {
    int best = 0, least_distance = 1 << 30;
    for (int n = 0; n < board->mode_count; n++) {
        struct mode *mode = &board->modes[n];
        int distance = abs(mode->width - (int)wanted->width) + abs(mode->height - (int)wanted->height);
        if (mode->fourcc == (int)wanted->pixelformat && distance < least_distance) {
            best = n;
            least_distance = distance;
        }
    }
    return best;
}

static void describe_mode(int number, struct v4l2_pix_format *format) {
    struct mode *mode = &board->modes[number];
    int depth = mode->fourcc == V4L2_PIX_FMT_YUYV ? 2 : mode->fourcc == V4L2_PIX_FMT_GREY;
    int line = depth ? depth * mode->width + mode->padding : 0;
    *format = (struct v4l2_pix_format){
        .width = mode->width, .height = mode->height, .pixelformat = mode->fourcc,
        .field = V4L2_FIELD_NONE, .bytesperline = line,
        .sizeimage = depth ? line * mode->height : BUFFER_BYTES};
}

/* select() never waits on a plain file, so the waiting is done here, a tenth of a second a call. */
static int take_buffer(struct v4l2_buffer *buffer) {
    if (!board->is_streaming) return fail(EINVAL);
    int taken = board->taken_count;
    struct timespec patience = {.tv_nsec = 100000000};
    if (board->filled_count == taken)
        syscall(SYS_futex, &board->filled_count, FUTEX_WAIT, taken, &patience);
    if (board->filled_count == taken) return fail(EAGAIN);
    struct filled filled = board->filled[taken % BUFFERS];
    board->taken_count++;
    buffer->index = filled.buffer;
    buffer->sequence = taken;
    buffer->bytesused = filled.bytes;
    buffer->length = BUFFER_BYTES;
    buffer->m.offset = filled.buffer * BUFFER_BYTES;
    buffer->flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
    buffer->timestamp.tv_sec = filled.stamp;
    buffer->timestamp.tv_usec = (filled.stamp - buffer->timestamp.tv_sec) * 1e6;
    return 0;
}

static void drop_buffers(void) {
    board->is_streaming = 0;
    board->taken_count = board->queued_count = board->filled_count;
}

static int answer_camera(unsigned request, void *argument) {
    struct v4l2_format *format = argument;
    struct v4l2_streamparm *timing = argument;
    struct v4l2_requestbuffers *wanted = argument;
    struct v4l2_buffer *buffer = argument;
    struct v4l2_queryctrl *range = argument;
    struct v4l2_control *value = argument;
    struct control *control;
    unsigned abilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    if (!board->is_plugged_in) {
        drop_buffers();
        return fail(ENODEV);
    }
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument = (struct v4l2_capability){
            .driver = "uvcvideo", .card = "Bench", .capabilities = abilities,
            .device_caps = abilities};
        return 0;
    case VIDIOC_S_FMT:
        board->mode = nearest_mode(&format->fmt.pix);
        /* fall through */
    case VIDIOC_G_FMT:
        describe_mode(board->mode, &format->fmt.pix);
        return 0;
    case VIDIOC_TRY_FMT:
        describe_mode(nearest_mode(&format->fmt.pix), &format->fmt.pix);
        return 0;
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        timing->parm.capture.timeperframe = (struct v4l2_fract){1, board->modes[board->mode].rate};
        return 0;
    case VIDIOC_REQBUFS:
        if (wanted->count > BUFFERS) wanted->count = BUFFERS;
        /* fall through */
    case VIDIOC_STREAMOFF:
        drop_buffers();
        return 0;
    case VIDIOC_STREAMON:
        board->is_streaming = 1;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_QBUF:
        board->queued[board->queued_count % BUFFERS] = buffer->index;
        board->queued_count++;
        return 0;
    case VIDIOC_DQBUF:
        return take_buffer(buffer);
    case VIDIOC_QUERYCTRL:
        if (!(control = find_control(range->id))) break;
        *range = (struct v4l2_queryctrl){
            .id = control->id, .type = V4L2_CTRL_TYPE_INTEGER, .minimum = control->least,
            .maximum = control->most, .step = 1, .default_value = control->usual};
        return 0;
    case VIDIOC_G_CTRL:
        if (!(control = find_control(value->id))) break;
        value->value = control->value;
        return 0;
    case VIDIOC_S_CTRL:
        return set_control(value);
    }
    return fail(EINVAL);
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if (board && _IOC_TYPE(request) == _IOC_TYPE(GPIO_GET_CHIPINFO_IOCTL))
        return answer_gpio(descriptor, request, argument);
    if (board && _IOC_TYPE(request) == _IOC_TYPE(VIDIOC_QUERYCAP))
        return answer_camera(request, argument);
    return syscall(SYS_ioctl, descriptor, request, argument);
}

/* The bench calls this once it has written a frame into the oldest queued buffer. */
void hand_over(struct board *shared, double stamp, int bytes) {
    int place = shared->filled_count % BUFFERS;
    shared->filled[place] = (struct filled){stamp, shared->queued[place], bytes};
    shared->filled_count++;
    syscall(SYS_futex, &shared->filled_count, FUTEX_WAKE, 1);
}
