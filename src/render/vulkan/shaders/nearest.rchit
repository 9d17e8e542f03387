#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
#extension GL_GOOGLE_include_directive : require

#include "render/shading/data.h"

layout(location = 0) rayPayloadInEXT ray_hit hit;
hitAttributeEXT vec2 weights;

void main() { hit = ray_hit(gl_HitTEXT, weights.x, weights.y, gl_InstanceCustomIndexEXT, gl_PrimitiveID); }
