#version 120
uniform vec4 u_colour;
uniform float u_length;
varying vec2 v_direction;

void main() {
    vec2 place = (gl_PointCoord - 0.5) * vec2(1.0, -1.0);
    float along = dot(place, v_direction);
    float aside = abs(place.x * v_direction.y - place.y * v_direction.x);
    float inside = min(0.33 * (0.48 - along) - aside, along + 0.38) * u_length;
    gl_FragColor = vec4(u_colour.rgb, u_colour.a * clamp(inside + 0.5, 0.0, 1.0));
}
