#version 120
uniform vec3 u_paper;
uniform float u_pixel;
uniform float u_fog;
varying vec3 v_colour;
varying float v_size;

void main() {
    float inside = (0.5 - length(gl_PointCoord - 0.5)) * v_size;  // pixels from the edge
    if (u_fog > 0.0 && inside < 0.3) discard;  // or the corners would hide what lies behind
    float rim = v_size > 6.0 * u_pixel ? 1.0 - smoothstep(0.7 * u_pixel, 0.7 * u_pixel + 1.0, inside) : 0.0;
    gl_FragColor = vec4(mix(v_colour, u_paper, rim), clamp(inside, 0.0, 1.0));
}
