#version 120
attribute vec3 a_position;
attribute vec3 a_colour;
uniform mat4 u_to_clip;
uniform vec4 u_ink;  // the plain colour, and how much of the node's own is mixed in
varying vec3 v_colour;

void main() {
    v_colour = mix(u_ink.rgb, a_colour, u_ink.a);
    gl_Position = u_to_clip * vec4(a_position, 1.0);
}
