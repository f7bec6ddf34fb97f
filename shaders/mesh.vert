#version 120
attribute vec3 a_position;
attribute vec3 a_normal;
uniform mat4 u_mvp;        // the engine's P * V * M
uniform mat4 u_to_opengl;  // from the chosen convention's clip space
uniform mat3 u_normal;     // the inverse transpose of V * M
uniform vec3 u_surface;
uniform float u_point_size;
uniform bool u_read_back;  // each vertex writes its clip coordinates to the pixel that a_normal names
varying vec4 v_colour;

void main() {
    vec4 clip = u_mvp * vec4(a_position, 1.0);
    vec3 normal = u_normal * a_normal;
    normal = dot(normal, normal) > 0.0 ? normalize(normal) : vec3(0.0, 0.0, 1.0);
    float key = max(dot(normal.z < 0.0 ? -normal : normal, vec3(-0.42, 0.62, 0.66)), 0.0);
    vec3 lit = u_surface * (0.24 + 0.26 * abs(normal.z) + 0.56 * key) + 0.2 * pow(key, 14.0);
    v_colour = u_read_back ? clip : vec4(lit, 1.0);
    gl_Position = u_read_back ? vec4(a_normal, 1.0) : u_to_opengl * clip;
    gl_PointSize = u_point_size;
}
