#version 120
uniform float u_opacity;
varying vec3 v_colour;

void main() {
    gl_FragColor = vec4(v_colour, u_opacity);
}
