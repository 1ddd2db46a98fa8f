#include "bench/machine.h"

#include <cuda_runtime_api.h>

#include <array>
#include <stdexcept>

#include "bench/gpu/device.h"
#include "covey/covey.h"
#include "fixtures/vendor.h"

namespace covey::bench::machine {
namespace {

using vendor::check;

// clang-format off
constexpr auto table = std::to_array<Row>({
    //                                 f32  c64  f64  c128
    {"qr",        {  4,   4}, large, {   5,   5,   5,   5}},
    {"qr",        {  8,   8}, large, {   8,   6,   6,   5}},
    {"qr",        { 16,  16}, large, {  10,   7,   6,   6}},
    {"qr",        { 32,  32}, large, {  12,   7,   8,   6}},
    {"qr",        { 52,  52}, large, {   7,   6,   6,   6}},
    {"qr",        { 64,  64}, large, {   8,   8,   8,   8}},
    {"qr",        {128, 128}, large, {  20,  20,  20,  12}},
    {"qr",        { 64,  16}, large, {   6,   5,   5,   5}},
    {"qr",        {256,  32}, large, {  10,  10,  10,   8}},
    {"qr",        {  4,   4},   256, {   0, 1.2,   0,   0}},
    {"qr",        {  8,   8},   256, {   0,   2,   0,   0}},
    {"qr",        { 16,  16},   256, {   0,   4,   0,   0}},
    {"qr",        { 32,  32},   256, {   0,   8,   0,   0}},
    {"qr",        { 64,  64},   256, {   0,   8,   0,   0}},
    {"lstsq",     {  4,   4}, large, {   8,   6,   6,   5}},
    {"lstsq",     {  8,   8}, large, {   8,   6,   6,   5}},
    {"lstsq",     { 16,  16}, large, {  10,   7,   6,   6}},
    {"lstsq",     { 32,  32}, large, {  12,   7,   8,   6}},
    {"lstsq",     { 64,  16}, large, {   6,   5,   5,   5}},
    {"lstsq",     {256,  32}, large, {  10,   8,   8,   8}},
    {"qr_update", {  1,   4}, large, {   1,   1,   1,   1}},
    {"qr_update", {  1,  16}, large, {   1,   1,   1,   1}},
    {"qr_update", { 16,  16}, large, {   1,   1,   1,   1}},
    {"qr_update", {  1,  64}, large, {   1,   1,   1,   1}},
    {"power",     {  4,   4}, large, {  30,  20,  15,  10}},
    {"power",     {  8,   8}, large, {  20,  15,  12,  10}},
    {"power",     { 16,  16}, large, {  15,   8,   8,   5}},
    {"power",     { 32,  32}, large, {  10,   5,   8,   5}},
    {"power",     { 64,  64}, large, {  10,   5,   8,   5}},
    {"power",     {128, 128}, large, {   6,   4,   5,   2}},
    {"power",     {257, 257}, large, { 1.5, 1.2, 1.2,   1}},
    {"eigh",      {  4,   4}, large, {  30,  30,  15,  15}},
    {"eigh",      {  8,   8}, large, {  15,  15,  10,  10}},
    {"eigh",      { 16,  16}, large, {   8,   6,   4,   4}},
    {"eigh",      { 32,  32}, large, {   6,   6,   4,   3}},
    {"eigh",      { 33,  33}, large, {   8,   8,   5,   4}},
    {"eigh",      { 64,  64}, large, {   5,   3, 2.5,   2}},
    {"eigh",      {128, 128}, large, { 2.5,   2, 1.5, 1.5}},
    {"eigh",      {  4,   4},   256, {   0,   3,   0,   0}},
    {"eigh",      {  8,   8},   256, {   0,   3,   0,   0}},
    {"eigh",      { 16,  16},   256, {   0,   2,   0,   0}},
    {"eigh",      { 32,  32},   256, {   0,   2,   0,   0}},
    {"eigh",      { 64,  64},   256, {   0,   2,   0,   0}},
    // The shapes and forms that pipelines have. A pair at the end is right-hand sides and ridge.
    {"qr",           {   32,   8}, large, {   2,   2,   2,   2}},
    {"qr",           {   65,   7}, large, {   2,   2,   2,   2}},
    {"qr",           {  128,   8}, large, {   2,   2,   2,   2}},
    {"qr",           {  256,   4}, large, {   2,   2,   2,   2}},
    {"qr",           {   16,  64}, large, {   2,   2,   2,   2}},
    {"qr",           {65536,   8}, large, {   2,   2,   2,   2}},
    {"qr-r",         {  256,   4}, large, {   2,   2,   2,   2}},
    {"qr-r",         { 1024,  16}, large, {   2,   2,   2,   2}},
    {"qr-r",         {  500,  60}, large, {   2,   2,   2,   2}},
    {"qr-r",         {65536,   8}, large, {   2,   2,   2,   2}},
    {"qr-pivoted",   {    8,   4}, large, {   1,   1,   1,   1}},
    {"qr-pivoted",   {   64,  16}, large, {   1,   1,   1,   1}},
    {"lstsq",        {   65,   7}, large, {   2,   2,   2,   2}},
    {"lstsq",        {65536,   8}, large, {   2,   2,   2,   2}},
    {"lstsq",        {   32,   8}, large, {   2,   2,   2,   2}, {1, 0.1}},
    {"lstsq",        {   16,  64}, large, {   2,   2,   2,   2}, {1, 0.1}},
    {"lstsq",        {    4,   4}, large, {   2,   2,   2,   2}, {14, 0.1}},
    {"lstsq",        {   32,   8}, large, {   2,   2,   2,   2}, {14, 0.1}},
    {"lstsq",        {   64,  16}, large, {   2,   2,   2,   2}, {14, 0.1}},
    {"lstsq-shared", {   65,   7}, large, { 0.5, 0.5, 0.5, 0.5}},
    {"gram_solve",   {  256,   4}, large, {   2,   2,   2,   2}},
    {"gram_solve",   { 1024,  16}, large, {   2,   2,   2,   2}},
    {"eigh",         {    2,   2}, large, {  30,  30,  15,  15}},
    {"eigh",         {    3,   3}, large, {  30,  30,  15,  15}},
    {"eigvalsh",     {    3,   3}, large, {  15,  15,  10,  10}},
    {"eigvalsh",     {    8,   8}, large, {  15,  15,  10,  10}},
    {"eigh-b",       {    4,   4}, large, {   2,   2,   2,   2}},
    {"eigh-b",       {   16,  16}, large, {   2,   2,   2,   2}},
    {"eigh-b",       {   64,  64}, large, {   2,   2,   2,   2}},
    // Square systems.
    {"solve",          {  4,   4}, large, {   2,   2,   2,   2}},
    {"solve",          { 16,  16}, large, {   2,   2,   2,   2}},
    {"solve",          { 64,  64}, large, {   2,   2,   2,   2}},
    {"solve-pos",      {  4,   4}, large, {   2,   2,   2,   2}},
    {"solve-pos",      { 16,  16}, large, {   2,   2,   2,   2}},
    {"solve-pos",      { 64,  64}, large, {   2,   2,   2,   2}},
    {"inv",            {  4,   4}, large, {   2,   2,   2,   2}},
    {"inv",            { 16,  16}, large, {   2,   2,   2,   2}},
    {"inv",            { 64,  64}, large, {   2,   2,   2,   2}},
    {"cholesky",       {  4,   4}, large, {   2,   2,   2,   2}},
    {"cholesky",       { 16,  16}, large, {   2,   2,   2,   2}},
    {"cholesky",       { 64,  64}, large, {   2,   2,   2,   2}},
    {"cholesky_solve", { 16,  16}, large, {   2,   2,   2,   2}},
    {"det",            { 16,  16}, large, {   2,   2,   2,   2}},
    // The SVD.
    {"svd",     {  3,   3}, large, {   4,   4,   4,   4}},
    {"svd",     {  8,   8}, large, {   4,   4,   4,   4}},
    {"svd",     { 16,  16}, large, {   4,   4,   4,   4}},
    {"svd",     { 32,  32}, large, {   4,   4,   4,   4}},
    {"svd",     { 64,  64}, large, {   4,   4,   4,   4}},
    {"svd",     {128, 128}, large, {   4,   4,   4,   4}},
    {"svd",     { 64,  16}, large, {   4,   4,   4,   4}},
    {"svd",     {  4,  64}, large, {   4,   4,   4,   4}},
    {"svdvals", {  8,   8}, large, {   4,   4,   4,   4}},
    {"svdvals", { 32,  32}, large, {   4,   4,   4,   4}},
    {"pinv",    { 65,   7}, large, {   4,   4,   4,   4}},
    {"polar",   {  3,   3}, large, {   4,   4,   4,   4}},
    // Any square matrix's eigenproblem. Its rival is a loop.
    {"eig",     {  3,   3}, large, { 100, 100, 100, 100}},
    {"eig",     {  4,   4}, large, { 100, 100, 100, 100}},
    {"eig",     {  8,   8}, large, { 100, 100, 100, 100}},
    {"eig",     { 16,  16}, large, { 100, 100, 100, 100}},
    {"eig",     { 32,  32}, large, { 100, 100, 100, 100}},
    {"eig",     { 64,  64}, large, { 100, 100, 100, 100}},
    {"eigvals", {  3,   3}, large, { 100, 100, 100, 100}},
    {"eigvals", {  8,   8}, large, { 100, 100, 100, 100}},
    {"eigvals", { 32,  32}, large, { 100, 100, 100, 100}},
});
// clang-format on

}  // namespace

bool is_gpu() { return true; }

std::string name() {
  if (auto card = gpu_name()) return *card;
  throw std::runtime_error("there is no GPU to time");
}

std::span<const Row> standard_table() { return table; }

std::shared_ptr<void> allocate(std::size_t bytes) {
  const auto buffer = std::make_shared<DeviceBuffer<std::byte>>(bytes);
  return {buffer, buffer->data()};
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault));  // To the host's heap, this waits.
}

double elapsed_ns(const std::function<void()>& run) {
  static const auto start = vendor::make<cudaEvent_t, cudaEventCreate, cudaEventDestroy>();
  static const auto stop = vendor::make<cudaEvent_t, cudaEventCreate, cudaEventDestroy>();
  hold_stream();
  check(cudaEventRecord(start.get()));
  run();
  check(cudaEventRecord(stop.get()));
  check(cudaEventSynchronize(stop.get()));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
  return 1e6 * milliseconds;
}

}  // namespace covey::bench::machine
