from paddle_ref.distributed.launch import launch

launch()
