advice:
  - for: watch.not-timed
    text: That needs torch 2.3 or newer, and DDP or an optimizer of torch, outside a CUDA graph.
  - for: watch.gpu-times
    text: A slow GPU can hide in its backward pass, and a slow RDMA link or NVLink shows nowhere. `{{probe}}` measures those.
