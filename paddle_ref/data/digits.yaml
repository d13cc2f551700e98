# Handwritten digits, enlarged from 8 x 8 to 32 x 32 pixels. Paths start at the folder in which
# `paddle-ref sample-data` was run.
#
# The images are the test set of "Optical Recognition of Handwritten Digits" by E. Alpaydin and
# C. Kaynak (1998), UCI Machine Learning Repository, licensed under CC BY 4.0.

Global:
  device: cpu
  output_dir: output
  epochs: 30
  seed: 1
  checkpoints: null
  pretrained_model: null
  save_interval: 10
  eval_during_train: True
  eval_interval: 1
  print_batch_step: 20
  use_visualdl: False
  image_shape: [3, 32, 32]

Arch: {name: ResNet50, class_num: 10}

Optimizer:
  name: Momentum
  momentum: 0.9
  lr: {name: Cosine, learning_rate: 0.05, warmup_epoch: 1}
  regularizer: {name: L2, coeff: 0.0001}

Loss:
  Train:
    - CELoss: {weight: 1.0, epsilon: 0.1}
  Eval:
    - CELoss: {weight: 1.0}

Metric:
  Train:
    - TopkAcc: {topk: [1]}
  Eval:
    - TopkAcc: {topk: [1]}

DataLoader:
  Train:
    dataset:
      name: ImageNetDataset
      image_root: digits
      cls_label_path: digits/train_list.txt
      transform_ops: &enlarge
        - DecodeImage: {to_rgb: True, channel_first: False}
        - ResizeImage: {size: 32}
        - NormalizeImage: {scale: 1.0/255.0, mean: [0.3, 0.3, 0.3], std: [0.3, 0.3, 0.3], order: ''}
    sampler: {name: DistributedBatchSampler, batch_size: 64, shuffle: True, drop_last: True}
    loader: {num_workers: 0, use_shared_memory: False}
  Eval:
    dataset:
      name: ImageNetDataset
      image_root: digits
      cls_label_path: digits/val_list.txt
      transform_ops: *enlarge
    sampler: {name: DistributedBatchSampler, batch_size: 120, shuffle: False, drop_last: False}
    loader: {num_workers: 0, use_shared_memory: False}

Infer:
  infer_imgs: digits/images/0000.png
  batch_size: 1
  transforms:
    - DecodeImage: {to_rgb: True, channel_first: False}
    - ResizeImage: {size: 32}
    - NormalizeImage: {scale: 1.0/255.0, mean: [0.3, 0.3, 0.3], std: [0.3, 0.3, 0.3], order: ''}
    - ToCHWImage:
  PostProcess: {name: Topk, topk: 1, class_id_map_file: digits/class_names.txt}
