#version 120
uniform vec3 u_low;
uniform vec3 u_high;
uniform float u_top_share;
uniform vec3 u_rim;
uniform float u_rim_width;
varying float v_share;
varying float v_size;

void main() {
    float inside = (0.5 - length(gl_PointCoord - 0.5)) * v_size;  // pixels from the edge
    float rim = v_size > 6.0 * u_rim_width ? 1.0 - smoothstep(u_rim_width, u_rim_width + 1.0, inside) : 0.0;
    vec3 fill = v_share >= u_top_share ? u_high : u_low;
    gl_FragColor = vec4(mix(fill, u_rim, rim), clamp(inside, 0.0, 1.0));
}
