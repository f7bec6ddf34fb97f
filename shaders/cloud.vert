#version 120
attribute vec3 a_position;
attribute vec3 a_colour;
attribute float a_size;   // of the largest diameter
uniform mat4 u_to_clip;
uniform vec2 u_diameters; // in pixels: the least, and the largest
uniform vec3 u_paper;
uniform float u_fog;
varying vec3 v_colour;
varying float v_size;

void main() {
    gl_Position = u_to_clip * vec4(a_position, 1.0);
    v_colour = mix(a_colour, u_paper, u_fog * clamp(0.35 + 2.0 * gl_Position.z, 0.0, 1.0));
    v_size = max(u_diameters.x, u_diameters.y * a_size) + 1.0;
    gl_PointSize = v_size;
}
