/* Gives GLSL the names that render/vector.h gives C. */
#define X 0
#define Y 1
#define Z 2
#define W 3

#define to_float float
#define to_int int
#define to_uint uint
#define to_vec4 vec4
#define all3 vec3
#define all4 vec4
#define xyz vec3
#define with_w vec4

#define sqrtf sqrt
#define fabsf abs
#define floorf floor
#define larger max
#define smaller min
#define vec_mix mix
#define vec_abs abs
#define vec_exp exp
#define vec_max max
#define vec_min min
#define vec_sqrt sqrt
#define reverse_bits bitfieldReverse
#define choose_below(a, b, below, otherwise) mix(otherwise, below, lessThan(a, b))
#define bits_to_floats uintBitsToFloat
#define spread_halves(first, second) (uvec4(first, first >> 16, second, second >> 16) & 0xffffU)
