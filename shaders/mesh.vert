#version 120
// Compiled in variants, since software GL pays for every line at every vertex.
attribute vec3 a_position;
uniform mat4 u_mvp;        // the engine's P * V * M
uniform mat4 u_to_screen;  // from the convention's clip space to OpenGL's, viewport included
uniform float u_point_size;
varying vec3 v_colour;

#include "light.glsl"

#ifdef COLOURS
attribute vec3 a_colour;
#else
uniform vec3 u_surface;
#endif
#ifdef SMOOTH
attribute vec3 a_normal;
uniform mat3 u_normal;     // the inverse transpose of the matrix to the viewer's space
#else
uniform mat3 u_turn;       // that matrix itself, scaled to keep the mesh within a unit ball
#endif
#ifdef FLAT
varying vec3 v_place;
#endif
#ifdef OBSERVER
uniform mat4 u_stage;      // to a space between two of the pipeline's
uniform float u_w_floor;
uniform mat4 u_observer;
#endif
#if defined(OBSERVER) || defined(DEPTH) || defined(READ_BACK)
varying vec4 v_clip;
#endif
#ifdef READ_BACK
attribute vec2 a_slot;     // the pixel that takes this vertex's clip coordinates
#endif

void main() {
    vec4 position = vec4(a_position, 1.0);
    vec4 clip = u_mvp * position;
#if defined(OBSERVER) || defined(DEPTH) || defined(READ_BACK)
    v_clip = clip;
#endif

#if defined(READ_BACK)
    gl_Position = vec4(a_slot, 0.0, 1.0);
#elif defined(OBSERVER)
    vec4 staged = u_stage * position;
    // Dividing by a negative w would bring a vertex behind the camera round to the far side.
    gl_Position = u_observer * vec4(staged.xyz / max(staged.w, u_w_floor), 1.0);
#else
    gl_Position = u_to_screen * clip;
#endif
#ifdef POINTS
    gl_PointSize = u_point_size;
#endif

#ifdef COLOURS
    vec3 surface = a_colour;
#else
    vec3 surface = u_surface;
#endif
#if defined(SMOOTH)
    v_colour = lit(surface, u_normal * a_normal);
#elif defined(FLAT)
    v_colour = surface;
    v_place = u_turn * a_position;
#elif defined(COLOURS)
    v_colour = surface;
#else
    v_colour = surface * (0.72 + 0.34 * (u_turn * a_position).z);  // nearer is brighter
#endif
}
