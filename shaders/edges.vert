#version 120
attribute vec2 a_position;
uniform vec4 u_view;  // clip = position * xy + zw

void main() {
    gl_Position = vec4(a_position * u_view.xy + u_view.zw, 0.0, 1.0);
}
