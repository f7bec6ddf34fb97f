#version 120
attribute vec3 a_source;
attribute vec3 a_target;
attribute float a_size;   // of the target's disc, as in cloud.vert
uniform mat4 u_to_clip;
uniform vec2 u_diameters;
uniform vec2 u_half_view; // pixels
uniform float u_length;
varying vec2 v_direction;

void main() {
    vec2 tip = (u_to_clip * vec4(a_target, 1.0)).xy;
    vec2 run = (tip - (u_to_clip * vec4(a_source, 1.0)).xy) * u_half_view;
    float back = 0.5 * max(u_diameters.x, u_diameters.y * a_size) + 0.45 * u_length;
    v_direction = run / max(length(run), 1e-6);
    gl_PointSize = u_length;
    // An edge too short for its arrow goes without.
    gl_Position = vec4(tip - back * v_direction / u_half_view, length(run) > back + u_length ? 0.0 : 2.0, 1.0);
}
