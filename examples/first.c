// A first program in C: the greatest eigenvalue of 1,000 matrices, on the CPU. It is C++17 too.
#include <covey/c.h>
#include <stdio.h>

enum { batch = 1000, n = 2 };

int main(void) {
  static float a[batch][n][n];  // Matrix k has the eigenvalues k - 1 and k + 1.
  static float greatest[batch];
  static int32_t status[batch];
  for (int k = 0; k < batch; ++k) {
    a[k][0][0] = a[k][1][1] = (float)k;
    a[k][0][1] = a[k][1][0] = 1;
  }

  const covey_executor cpu = covey_cpu(1);
  const covey_option options[] = {covey_number("largest", 1)};
  if (covey_eigvalsh(&cpu, covey_row_major(a, COVEY_FLOAT32, batch, n, n),
                     covey_vectors(greatest, COVEY_FLOAT32, batch, 1),
                     covey_scalars(status, COVEY_INT32, batch), options, 1) != COVEY_SUCCESS) {
    fprintf(stderr, "%s\n", covey_error_message());
    return 1;
  }

  printf("covey %s: the last matrix's greatest eigenvalue is %g\n", covey_version(),
         greatest[batch - 1]);
  return status[batch - 1] == COVEY_OK ? 0 : 1;
}
