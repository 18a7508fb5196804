/* The pixels of one frame. It is in C so that 100 frames a second leave the cores to the product. */
#include <math.h>

enum { LEDS = 5, WIDEST = 2048, STEPS = 16384 };

/* `lit` is rows by LEDs: the seconds for which each LED shone on each row. `views` is LEDs by rows
 * by columns: the light a second from each LED, where 1 fills a pixel. `stray` is added to every
 * pixel. `noise` has unit variance, and `curve` gives the grey of each of `STEPS` steps of light.
 */
void expose(int rows, int columns, const float *lit, const float *views, float stray, float gain,
            float electrons, float read_noise, const float *noise, const unsigned char *curve,
            unsigned char *greys) {
    int steps[WIDEST];
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            float light = stray;
            for (int led = 0; led < LEDS; led++)
                light += lit[row * LEDS + led] * views[(led * rows + row) * columns + column];
            float spread = sqrtf(light * electrons + read_noise * read_noise) / electrons;
            light = gain * (light + spread * noise[row * columns + column]);
            steps[column] = fminf(fmaxf(light, 0), 1) * (STEPS - 1);
        }
        for (int column = 0; column < columns; column++)
            greys[row * columns + column] = curve[steps[column]];
    }
}
