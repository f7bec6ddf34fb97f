#version 120
uniform sampler2D u_values;   // one float a texel
uniform sampler2D u_colours;  // 256 x 1
uniform vec2 u_limits;
uniform float u_power;
uniform vec3 u_blank;
uniform vec3 u_hatch;
uniform float u_pixel;  // the buffer's pixels to one of the widget's
varying vec2 v_place;

const float NO_VALUE = 1e37;

void main() {
    float value = texture2D(u_values, v_place).r;
    float share = clamp((value - u_limits.x) / (u_limits.y - u_limits.x), 1e-30, 1.0);
    vec3 colour = texture2D(u_colours, vec2((0.5 + 255.0 * pow(share, u_power)) / 256.0, 0.5)).rgb;
    // Hatching tells a masked cell from a zero.
    vec3 blank = mod((gl_FragCoord.x + gl_FragCoord.y) / u_pixel, 8.0) < 1.0 ? u_hatch : u_blank;
    gl_FragColor = vec4(value > NO_VALUE ? blank : colour, 1.0);
}
