// A lamp above the viewer's left shoulder. Both sides of a surface are lit.
vec3 lit(vec3 surface, vec3 normal) {
    normal *= inversesqrt(dot(normal, normal) + 1e-30) * (normal.z < 0.0 ? -1.0 : 1.0);
    float key = max(dot(normal, vec3(-0.42, 0.62, 0.66)), 0.0);
    float gloss = key * key;
    gloss *= gloss;
    return surface * (0.24 + 0.26 * normal.z + 0.56 * key) + 0.17 * gloss * gloss * gloss;
}
