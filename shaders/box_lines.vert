#version 120
// Lines inside a box with any eight corners: a frustum, a grid or an axis moves by uniforms alone.
attribute vec3 a_place;  // in the unit cube
uniform mat4 u_front;    // the four corners at z = 0 as columns, in clip space; x changes fastest
uniform mat4 u_back;     // those at z = 1

void main() {
    vec2 rest = 1.0 - a_place.xy;
    vec4 weights = vec4(rest.x * rest.y, a_place.x * rest.y, rest.x * a_place.y, a_place.x * a_place.y);
    gl_Position = mix(u_front * weights, u_back * weights, a_place.z);
}
