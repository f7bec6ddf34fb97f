#version 120
varying vec3 v_colour;
#ifdef FLAT
varying vec3 v_place;
#include "light.glsl"
#endif
#if defined(OBSERVER) || defined(DEPTH) || defined(READ_BACK)
varying vec4 v_clip;
uniform float u_lowest_depth;  // of NDC: -1 or 0
#endif
#ifdef OBSERVER
uniform vec3 u_clipped;
#endif

void main() {
    vec3 colour = v_colour;
#ifdef FLAT
    colour = lit(colour, cross(normalize(dFdx(v_place)), normalize(dFdy(v_place))));
#endif
#ifdef DEPTH
    float depth = (v_clip.z / v_clip.w - u_lowest_depth) / (1.0 - u_lowest_depth);
    colour = mix(vec3(0.05, 0.1, 0.35), vec3(0.72, 0.9, 1.0), clamp(depth, 0.0, 1.0));
#endif
#ifdef OBSERVER
    float reach = max(max(abs(v_clip.x), abs(v_clip.y)), v_clip.z);
    if (reach > v_clip.w || v_clip.z < u_lowest_depth * v_clip.w) {
        colour = u_clipped * (0.25 + dot(colour, vec3(0.2, 0.45, 0.2)));
    }
#endif
#ifdef READ_BACK
    gl_FragColor = v_clip;
#else
    gl_FragColor = vec4(colour, 1.0);
#endif
}
