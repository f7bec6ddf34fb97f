#version 120
// A rectangle on screen that shows a rectangle of a texture.
attribute vec2 a_corner;  // 0 or 1 on each axis
uniform vec4 u_screen;    // x0, y0, x1, y1 in clip space
uniform vec4 u_window;    // the same corners in texture coordinates
varying vec2 v_place;

void main() {
    v_place = mix(u_window.xy, u_window.zw, a_corner);
    gl_Position = vec4(mix(u_screen.xy, u_screen.zw, a_corner), 0.0, 1.0);
}
