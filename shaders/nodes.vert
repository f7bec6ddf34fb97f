#version 120
attribute vec2 a_position;
attribute float a_share;  // of the highest rank
uniform vec4 u_view;      // clip = position * xy + zw
uniform vec2 u_diameters; // in pixels, at no rank and at the highest
varying float v_share;
varying float v_size;

void main() {
    v_share = a_share;
    v_size = max(u_diameters.x, u_diameters.y * sqrt(a_share)) + 1.0;  // area follows rank
    gl_PointSize = v_size;
    gl_Position = vec4(a_position * u_view.xy + u_view.zw, 0.0, 1.0);
}
