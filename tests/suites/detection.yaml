# Small versions of the detectors. The suite's wheel has no configuration files.
YOLOv3:
  architecture: YOLOv3
  YOLOv3: {backbone: MobileNet, neck: YOLOv3FPN, yolo_head: YOLOv3Head, post_process: BBoxPostProcess}
  MobileNet:
    scale: 1
    feature_maps: [4, 6, 13]
    with_extra_blocks: false
    extra_block_filters: []
  YOLOv3Head:
    anchors:
    - [10, 13]
    - [16, 30]
    - [33, 23]
    - [30, 61]
    - [62, 45]
    - [59, 119]
    - [116, 90]
    - [156, 198]
    - [373, 326]
    anchor_masks:
    - [6, 7, 8]
    - [3, 4, 5]
    - [0, 1, 2]
    loss: YOLOv3Loss
  YOLOv3Loss:
    ignore_thresh: 0.7
    downsample: [32, 16, 8]
    label_smooth: false
  BBoxPostProcess:
    decode: {name: YOLOBox, conf_thresh: 0.005, downsample_ratio: 32, clip_bbox: true}
    nms: {name: MultiClassNMS, keep_top_k: 100, score_threshold: 0.01, nms_threshold: 0.45, nms_top_k: 1000}
PP-YOLOE+:
  architecture: YOLOv3
  depth_mult: 0.33
  width_mult: 0.5
  YOLOv3: {backbone: CSPResNet, neck: CustomCSPPAN, yolo_head: PPYOLOEHead, post_process: null}
  CSPResNet:
    layers: [3, 6, 6, 3]
    channels: [64, 128, 256, 512, 1024]
    return_idx: [1, 2, 3]
    use_large_stem: true
    use_alpha: true
  CustomCSPPAN:
    out_channels: [768, 384, 192]
    stage_num: 1
    block_num: 3
    act: swish
    spp: true
  PPYOLOEHead:
    fpn_strides: [32, 16, 8]
    grid_cell_scale: 5.0
    grid_cell_offset: 0.5
    static_assigner_epoch: 30
    use_varifocal_loss: true
    loss_weight: {class: 1.0, iou: 2.5, dfl: 0.5}
    static_assigner: {name: ATSSAssigner, topk: 9}
    assigner: {name: TaskAlignedAssigner, topk: 13, alpha: 1.0, beta: 6.0}
    nms: {name: MultiClassNMS, nms_top_k: 1000, keep_top_k: 300, score_threshold: 0.01, nms_threshold: 0.7}
PicoDet:
  architecture: PicoDet
  PicoDet: {backbone: LCNet, neck: LCPAN, head: PicoHeadV2}
  LCNet:
    scale: 0.75
    feature_maps: [3, 4, 5]
  LCPAN: {out_channels: 96, use_depthwise: true, num_features: 4}
  PicoHeadV2:
    conv_feat: {name: PicoFeat, feat_in: 96, feat_out: 96, num_convs: 2, num_fpn_stride: 4, norm_type: bn,
      share_cls_reg: true, use_se: true}
    fpn_stride: [8, 16, 32, 64]
    feat_in_chan: 96
    prior_prob: 0.01
    reg_max: 7
    cell_offset: 0.5
    grid_cell_scale: 5.0
    static_assigner_epoch: 100
    use_align_head: true
    static_assigner: {name: ATSSAssigner, topk: 9, force_gt_matching: false}
    assigner: {name: TaskAlignedAssigner, topk: 13, alpha: 1.0, beta: 6.0}
    loss_class: {name: VarifocalLoss, use_sigmoid: false, iou_weighted: true, loss_weight: 1.0}
    loss_dfl: {name: DistributionFocalLoss, loss_weight: 0.5}
    loss_bbox: {name: GIoULoss, loss_weight: 2.5}
    nms: {name: MultiClassNMS, nms_top_k: 1000, keep_top_k: 100, score_threshold: 0.025, nms_threshold: 0.6}
SSD:
  architecture: SSD
  SSD: {backbone: MobileNet, ssd_head: SSDHead, post_process: BBoxPostProcess}
  MobileNet:
    norm_decay: 0.0
    scale: 1
    conv_learning_rate: 0.1
    extra_block_filters:
    - [256, 512]
    - [128, 256]
    - [128, 256]
    - [64, 128]
    with_extra_blocks: true
    feature_maps: [11, 13, 14, 15, 16, 17]
  SSDHead:
    kernel_size: 1
    padding: 0
    anchor_generator:
      steps: [0, 0, 0, 0, 0, 0]
      aspect_ratios:
      - [2.0]
      - [2.0, 3.0]
      - [2.0, 3.0]
      - [2.0, 3.0]
      - [2.0, 3.0]
      - [2.0, 3.0]
      min_ratio: 20
      max_ratio: 90
      base_size: 300
      min_sizes: [60.0, 105.0, 150.0, 195.0, 240.0, 285.0]
      max_sizes:
      - []
      - 150.0
      - 195.0
      - 240.0
      - 285.0
      - 300.0
      offset: 0.5
      flip: true
      min_max_aspect_ratios_order: false
  BBoxPostProcess:
    decode: {name: SSDBox}
    nms: {name: MultiClassNMS, keep_top_k: 200, score_threshold: 0.01, nms_threshold: 0.45, nms_top_k: 400,
      nms_eta: 1.0}
Mask-R-CNN:
  architecture: MaskRCNN
  MaskRCNN: {backbone: ResNet, neck: FPN, rpn_head: RPNHead, bbox_head: BBoxHead, mask_head: MaskHead,
    bbox_post_process: BBoxPostProcess, mask_post_process: MaskPostProcess}
  ResNet:
    depth: 18
    norm_type: bn
    freeze_at: 0
    return_idx: [0, 1, 2, 3]
    num_stages: 4
  FPN: {out_channel: 64}
  RPNHead:
    anchor_generator:
      aspect_ratios: [0.5, 1.0, 2.0]
      anchor_sizes:
      - [32]
      - [64]
      - [128]
      - [256]
      - [512]
      strides: [4, 8, 16, 32, 64]
    rpn_target_assign: {batch_size_per_im: 64, fg_fraction: 0.5, negative_overlap: 0.3, positive_overlap: 0.7,
      use_random: false}
    train_proposal: {min_size: 0.0, nms_thresh: 0.7, pre_nms_top_n: 200, post_nms_top_n: 50, topk_after_collect: true}
    test_proposal: {min_size: 0.0, nms_thresh: 0.7, pre_nms_top_n: 100, post_nms_top_n: 20}
  BBoxHead:
    head: TwoFCHead
    roi_extractor: {resolution: 7, sampling_ratio: 0, aligned: true}
    bbox_assigner: BBoxAssigner
  BBoxAssigner: {batch_size_per_im: 16, bg_thresh: 0.5, fg_thresh: 0.5, fg_fraction: 0.25, use_random: false}
  TwoFCHead: {out_channel: 128}
  BBoxPostProcess:
    decode: RCNNBox
    nms: {name: MultiClassNMS, keep_top_k: 100, score_threshold: 0.05, nms_threshold: 0.5}
  MaskHead:
    head: MaskFeat
    roi_extractor: {resolution: 14, sampling_ratio: 0, aligned: true}
    mask_assigner: MaskAssigner
    share_bbox_feat: false
  MaskFeat: {num_convs: 4, out_channel: 32}
  MaskAssigner: {mask_resolution: 28}
  MaskPostProcess: {binary_thresh: 0.5}
