DB:
  model:
    model_type: det
    algorithm: DB
    Backbone: {name: MobileNetV3, scale: 0.5, model_name: large}
    Neck: {name: DBFPN, out_channels: 256}
    Head: {name: DBHead, k: 50}
  loss: &db {name: DBLoss, balance_loss: true, main_loss_type: DiceLoss, alpha: 5, beta: 10, ohem_ratio: 3}
PP-OCRv4-det:
  model:
    model_type: det
    algorithm: DB
    Backbone: {name: PPLCNetV3, scale: 0.75, det: true}
    Neck: {name: RSEFPN, out_channels: 96, shortcut: true}
    Head: {name: DBHead, k: 50}
  loss: *db
CRNN:
  model:
    model_type: rec
    algorithm: CRNN
    Backbone: {name: MobileNetV3, scale: 0.5, model_name: large}
    Neck: {name: SequenceEncoder, encoder_type: rnn, hidden_size: 96}
    Head: {name: CTCHead, fc_decay: 0, out_channels: 37}
  loss: {name: CTCLoss}
PP-OCRv4-rec:
  model:
    model_type: rec
    algorithm: SVTR_LCNet
    Backbone: {name: PPLCNetV3, scale: 0.95}
    Head:
      name: MultiHead
      out_channels_list: {CTCLabelDecode: 37, NRTRLabelDecode: 40}
      head_list:
        - CTCHead:
            Neck: {name: svtr, dims: 120, depth: 2, hidden_dims: 120, kernel_size: [1, 3], use_guide: true}
            Head: {fc_decay: 0.00001}
        - NRTRHead: {nrtr_dim: 384, max_text_length: 25}
  loss: {name: MultiLoss, loss_config_list: [CTCLoss: null, NRTRLoss: null]}
PP-OCR-cls:
  model:
    model_type: cls
    algorithm: CLS
    Backbone: {name: MobileNetV3, scale: 0.35, model_name: small}
    Neck: null
    Head: {name: ClsHead, class_dim: 2}
  loss: {name: ClsLoss}
