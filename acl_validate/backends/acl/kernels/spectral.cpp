// The discrete Fourier transform of complex numbers.
#include "arm_compute/runtime/NEON/functions/NEFFT1D.h"
#include "arm_compute/runtime/NEON/functions/NEFFT2D.h"
#include "bridge.h"

static View complex(const Job &job) {
    Sizes shape = job.shape("x");
    require(shape.back() == 2, "only complex inputs are translated");
    shape.pop_back();
    View view = View::shaped(shape);
    view.channels = 2;
    return view;
}

// The axis of the real and imaginary parts is no axis to ACL.
static unsigned axis(const Job &job, int index) {
    return job.axis(job.whole("axes", index), job.shape("x").size()) - 1;
}

static FFTDirection direction(const Job &job) {
    return job.whole("inverse") ? FFTDirection::Inverse : FFTDirection::Forward;
}

FAMILY {
    list("fft", "NEFFT1D", "x axes inverse", FLOAT, [](Job &job) {
        require(job.count("axes") == 1, "NEFFT1D transforms one axis");
        job.run<NEFFT1D>(job.in("x", complex(job)), job.out(0, complex(job)), FFT1DInfo{axis(job, 0), direction(job)});
    });
    list("fft", "NEFFT2D", "x axes inverse", FLOAT, [](Job &job) {
        require(job.count("axes") == 2, "NEFFT2D transforms two axes");
        job.run<NEFFT2D>(job.in("x", complex(job)), job.out(0, complex(job)),
                         FFT2DInfo{axis(job, 0), axis(job, 1), direction(job)});
    });
}
